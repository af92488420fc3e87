#pragma once

#include <span>
#include <vector>

#include "engine/ledger/ledger.h"
#include "model/node_group.h"

namespace muster::engine {

// The nodes of one group that are booting, or those that are for sale. They are used in order.
struct TemplateGroup {
  struct Item {
    NodeId node = kNone;
    SlotId block = kNone;
  };

  const NodeGroup* group = nullptr;
  bool is_scale_up = false;
  int size = 0;
  int taken = 0;  // by work that is planned
  int open = 0;   // those, and the ones that are being tried
  std::vector<Item> items = {};

  int on_trial() const { return open - taken; }
};

// Keeps future nodes in the ledger, with their daemons, for as long as it lasts. Each node that
// comes or goes has the trees laid out anew, so they are stocked in bulk and sealed until wanted.
class TemplateNodes {
 public:
  TemplateNodes(Ledger& ledger, const NodeGroups& node_groups, std::vector<Topology> topologies);
  TemplateNodes(const TemplateNodes&) = delete;
  TemplateNodes& operator=(const TemplateNodes&) = delete;
  ~TemplateNodes();

  std::span<TemplateGroup> groups() { return groups_; }
  // How many such pods one node of the group has room for, whether or not they may go there.
  int32_t copies(const NodeGroup& group, const PodShape& shape);
  // Opens just so many nodes beyond those that are taken. `later` more are likely to be wanted.
  void try_with(TemplateGroup& templates, int nodes, int later = 0);

  // Of a node that is stocked.
  const TemplateGroup& group_of(NodeId node) const { return *origins_.at(node).first; }
  Time arrival_of(NodeId node, Time now) const;
  int64_t steps() const { return steps_; }

 private:
  NodeId add_node(const NodeGroup& group, const std::string& number);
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
