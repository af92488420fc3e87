#pragma once

#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include "engine/ledger/ledger.h"
#include "engine/quota/quota_forest.h"

namespace muster::engine {

// Tracks the nodes on which each queue's workloads use accelerators. A queue that is spread over
// more nodes than its quota amounts to can keep another queue from using its own.
class QueueNodes {
 public:
  // The nodes of one workload.
  struct Use {
    QueueId queue = kNone;
    CellId cell = kNone;      // of its main charge
    bool is_endless = false;  // see `RunTimes::is_endless`
    absl::InlinedVector<NodeId, 1> nodes = {};
    bool operator==(const Use&) const = default;
  };

  // The number of pods on each node.
  using Counts = absl::flat_hash_map<NodeId, int>;

  explicit QueueNodes(const Ledger& ledger) : ledger_(ledger) {}

  void replace(Use& held, Use wanted);

  const Counts& of(QueueId queue) const { return at(queue).all; }
  const Counts& endless_of(QueueId queue) const { return at(queue).endless; }
  // The accelerators of all nodes that have endless work which is charged to this cell.
  Amount endless_accelerators(CellId cell) const;
  // Whether any other queue has work on the node, or has endless work there.
  bool has_others(NodeId node, QueueId queue) const;
  bool has_endless_others(NodeId node, QueueId queue) const;

 private:
  struct Nodes {
    Counts all;
    Counts endless;
  };

  const Nodes& at(QueueId queue) const;
  void count(const Use& use, int sign);

  struct EndlessNode {
    int pods = 0;
    Amount accelerators = 0;  // when the first of them came
  };
  void count_endless(CellId cell, NodeId node, int sign);

  const Ledger& ledger_;
  absl::flat_hash_map<std::pair<CellId, NodeId>, EndlessNode> endless_nodes_;
  absl::flat_hash_map<CellId, Amount> endless_accelerators_;
  std::vector<Nodes> queues_;
  Nodes total_;
};

}  // namespace muster::engine
