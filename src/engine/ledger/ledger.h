#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include "engine/devices/allocator.h"
#include "engine/ledger/free_resources.h"
#include "engine/ledger/node_set.h"
#include "engine/ledger/node_verdict_table.h"
#include "engine/ledger/pod_count_index.h"
#include "engine/ledger/slot.h"
#include "model/node.h"

namespace muster::engine {

// The only record of the nodes and of the slots that use their capacity. It accepts any fact: a
// slot may overcommit its node, or name a node that has not been seen. Deciding whether a slot
// should be added is the job of engine/fit.
class Ledger {
 public:
  // Both return the node's id, or kNone if nothing changed.
  NodeId set_node(Node node);
  NodeId remove_node(const std::string& name);
  // Adds a booting or template node for the length of one scale-up simulation. No NodeVerdicts can
  // rule it out.
  NodeId add_hypothetical_node(Node node);

  NodeId find_node(const std::string& name) const;
  // The nodes whose hostname label has this value, which need not be their name.
  std::span<const NodeId> nodes_with_hostname(const std::string& hostname) const;
  // Like `find_node`, but gives an unknown name an id, which is valid for as long as it has slots.
  NodeId intern_node(const std::string& name);

  // One more than the highest NodeId. Not every lower id is a node that exists.
  size_t node_limit() const { return nodes_.size(); }
  bool exists(NodeId node) const { return nodes_[node].exists; }
  bool is_hypothetical(NodeId node) const { return nodes_[node].is_hypothetical; }
  const Node& node(NodeId node) const { return nodes_[node].spec; }
  std::span<const SlotId> slots_on(NodeId node) const { return nodes_[node].slots; }

  // Increases when any node is added, removed or edited. A node's own revision is the value after
  // its last such change.
  uint64_t revision() const { return revision_; }
  uint64_t revision(NodeId node) const { return node_revisions_[node]; }
  // A counter that differs after any change to the node's slots or spec, or to those of any node.
  uint64_t changes(NodeId node) const { return nodes_[node].changes; }
  uint64_t changes() const { return changes_; }
  // The nodes whose slots or spec changed since the caller last cleared this set.
  NodeSet& touched() { return touched_; }
  // The nodes on which a slot was removed, or given an earlier end, since the caller last cleared
  // this set. Transactions do not count.
  NodeSet& freed_sooner() { return freed_sooner_; }
  // Increases when a slot that marks its node for removal comes or goes.
  uint64_t removal_revision() const { return removal_revision_; }

  // Sets or removes the named verdicts. Returns the nodes that they have started or stopped ruling
  // out.
  std::vector<NodeId> set_verdicts(const std::string& name,
                                   const std::optional<NodeVerdicts>& verdicts);
  // Why the verdicts that `rules` names rule the node out, or null if they do not.
  const std::string* veto_reason(const NodeRules& rules, NodeId node) const {
    return rules.verdict_names.empty() || is_hypothetical(node)
               ? nullptr
               : verdicts_.veto_reason(rules.verdict_names, node);
  }
  int32_t penalty(const NodeRules& rules, NodeId node) const {
    return rules.verdict_names.empty()
               ? 0
               : verdicts_.penalty(rules.verdict_names, node, slots_on(node).size());
  }

  // The state of a node's devices, for allocating them to `shape`. The whole GPUs that the shape
  // requests do not count as idle. The node must have devices.
  NodeDevices devices(NodeId node, const PodShape& shape) const;
  const DeviceUse& device_use(NodeId node) const { return nodes_[node].device_use; }
  // The resources of the pod's shared claims that no other pod on the node has taken yet.
  Resources shared_requests(NodeId node, const PodShape& shape) const;

  // If the slot's pod needs devices and has no allocation, this allocates free ones where it can.
  SlotId add(Slot slot);
  void remove(SlotId id);
  // Takes a slot off its node and returns that node. Both keep their ids until `restore` puts the
  // slot back. Use these through a Transaction, which cannot forget to.
  NodeId release(SlotId id);
  void restore(SlotId id, NodeId node);
  void set_state(SlotId id, Slot::State state);
  void set_allocations(SlotId id, DeviceAllocations allocations);
  void set_leaving(SlotId id, bool leaving);
  // For each node with leaving slots, an upper bound on the resources that those slots will free,
  // not counting devices.
  const absl::btree_map<NodeId, Resources>& leaving() const { return leaving_; }
  void set_end(SlotId id, Time end);
  // The slots that have a known end, in order of it, including those that a transaction has
  // released.
  const absl::btree_set<std::pair<Time, SlotId>>& endings() const { return endings_; }
  const Slot& slot(SlotId id) const { return slots_[id]; }
  // Indexed by SlotId. An unused entry has no node.
  std::span<const Slot> slots() const { return slots_; }

  const FreeResources& free_resources() const { return free_resources_; }
  const PodCountIndex& pod_count_index() const { return pod_count_index_; }
  std::shared_ptr<const PodCounts> count_pods(const PodCountQuery& query) {
    return pod_count_index_.count_pods(query, slots_);
  }
  void set_namespace(const std::string& name, Labels labels) {
    pod_count_index_.set_namespace(name, std::move(labels), slots_);
  }

 private:
  friend class Transaction;

  struct NodeRecord {
    Node spec;
    std::vector<SlotId> slots;
    bool exists = false;
    DeviceUse device_use = {};
    // The number of pods that use each shared claim, by claim name and resource name.
    std::map<std::pair<std::string, std::string>, int> claim_users = {};
    bool has_equal_devices = false;
    uint64_t changes = 0;
    bool is_hypothetical = false;
    int released = 0;  // the number of slots that `restore` will put back
  };

  void replace_spec(NodeId id, Node spec, bool exists);
  void index_hostname(NodeId id, int sign);
  void free_if_unused(NodeId id);
  void erase(SlotId id);
  void attach(SlotId id, NodeId node);
  void detach(SlotId id);
  void allocate_if_needed(Slot& slot) const;
  void count_resources(const Slot& slot, int sign);
  void count_claim(NodeId node, const SharedClaim& claim, int sign);
  void count_devices(const Slot& slot, int sign);
  void count_leaving(const Slot& slot, int sign);

  std::vector<NodeRecord> nodes_;
  NodeVerdictTable verdicts_;
  uint64_t changes_ = 0;
  std::vector<uint64_t> node_revisions_;
  std::vector<NodeId> unused_nodes_;
  absl::flat_hash_map<std::string, NodeId> nodes_by_name_;
  absl::flat_hash_map<std::string, absl::InlinedVector<NodeId, 1>> nodes_by_hostname_;
  uint64_t revision_ = 0;
  uint64_t removal_revision_ = 0;
  NodeSet touched_;
  NodeSet freed_sooner_;

  std::vector<Slot> slots_;
  std::vector<SlotId> unused_slots_;
  absl::btree_map<NodeId, Resources> leaving_;
  absl::btree_set<std::pair<Time, SlotId>> endings_;

  FreeResources free_resources_;
  PodCountIndex pod_count_index_;
};

}  // namespace muster::engine
