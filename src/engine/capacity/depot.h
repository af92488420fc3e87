#pragma once

#include <span>
#include <vector>

#include "engine/ledger/ledger.h"
#include "model/node_group.h"

namespace muster::engine {

// The nodes of one group that are booting, or those that are for sale. They are used in order.
struct Lot {
  struct Item {
    NodeId node = kNone;
    SlotId seal = kNone;
  };

  const NodeGroup* group = nullptr;
  bool is_for_sale = false;
  int size = 0;
  int taken = 0;  // by work that is planned
  int open = 0;   // those, and the ones that are being tried
  std::vector<Item> stocked = {};

  int on_trial() const { return open - taken; }
};

// Keeps future nodes in the ledger, with their daemons, for as long as it lasts. Each node that
// comes or goes has the trees laid out anew, so they are stocked in bulk and sealed until wanted.
class Depot {
 public:
  Depot(Ledger& ledger, const Supply& supply, std::vector<Topology> topologies);
  Depot(const Depot&) = delete;
  Depot& operator=(const Depot&) = delete;
  ~Depot();

  std::span<Lot> lots() { return lots_; }
  // How many such pods one node of the group has room for, whether or not they may go there.
  int32_t copies(const NodeGroup& group, const PodShape& shape);
  // Opens just so many nodes beyond those that are taken. `later` more are likely to be wanted.
  void try_with(Lot& lot, int nodes, int later = 0);

  // Of a node that is stocked.
  const Lot& lot_of(NodeId node) const { return *origins_.at(node).first; }
  Time arrival_of(NodeId node, Time now) const;
  int64_t steps() const { return steps_; }

 private:
  NodeId add_node(const NodeGroup& group, const std::string& number);
  void remove_node(NodeId node);

  Ledger& ledger_;
  const Supply& supply_;
  std::vector<Topology> topologies_;
  std::vector<Lot> lots_;
  absl::flat_hash_map<NodeId, std::pair<const Lot*, size_t>> origins_;
  absl::flat_hash_map<std::pair<const NodeGroup*, const PodShape*>, int32_t> copies_;
  int64_t steps_ = 0;
};

}  // namespace muster::engine
