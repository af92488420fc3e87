#pragma once

#include <span>
#include <vector>

#include "engine/ledger/ledger.h"
#include "model/node_group.h"

namespace muster::engine {

// Either the booting nodes of one node group, or the nodes that a scale-up of it could add. They
// are used in order.
struct TemplateGroup {
  struct Item {
    NodeId node = kNone;
    SlotId block = kNone;
  };

  const NodeGroup* group = nullptr;
  bool is_scale_up = false;
  int size = 0;
  int taken = 0;  // the nodes that planned workloads use
  int open = 0;   // the taken nodes, plus those being tried
  std::vector<Item> items = {};

  int on_trial() const { return open - taken; }
};

// Keeps booting and template nodes in the ledger, with their DaemonSet pods, for as long as this
// object exists. Adding or removing a node rebuilds the topology trees, so nodes are added in bulk
// and blocked until they are needed.
class TemplateNodes {
 public:
  TemplateNodes(Ledger& ledger, const NodeGroups& node_groups, std::vector<Topology> topologies);
  TemplateNodes(const TemplateNodes&) = delete;
  TemplateNodes& operator=(const TemplateNodes&) = delete;
  ~TemplateNodes();

  std::span<TemplateGroup> groups() { return groups_; }
  // How many such pods fit on one node of the group, ignoring their node rules.
  int32_t copies(const NodeGroup& group, const PodShape& shape);
  // Opens exactly `nodes` nodes beyond the taken ones. `later` is how many more will probably be
  // needed.
  void try_with(TemplateGroup& templates, int nodes, int later = 0);

  // The node must have been added by this object.
  const TemplateGroup& group_of(NodeId node) const { return *origins_.at(node).first; }
  Time arrival_of(NodeId node, Time now) const;
  int64_t steps() const { return steps_; }

 private:
  NodeId add_node(const NodeGroup& group, const std::string& number);
  // Adds blocked nodes until the group has this many in the ledger.
  void add_blocked(TemplateGroup& templates, int total);
  void remove_node(NodeId node);

  Ledger& ledger_;
  const NodeGroups& node_groups_;
  std::vector<Topology> topologies_;
  std::vector<TemplateGroup> groups_;
  absl::flat_hash_map<NodeId, std::pair<const TemplateGroup*, size_t>> origins_;
  absl::flat_hash_map<std::pair<const NodeGroup*, const PodShape*>, int32_t> copies_;
  int64_t steps_ = 0;
};

}  // namespace muster::engine
