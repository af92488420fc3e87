#pragma once

#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include "engine/quota/quota_forest.h"

namespace muster::engine {

// Tracks the nodes on which each queue's workloads use accelerators. A queue that is spread over
// more nodes than its quota amounts to can keep another queue from using its own.
class QueueNodes {
 public:
  // The nodes of one workload.
  struct Use {
    QueueId queue = kNone;
    bool is_endless = false;  // see `RunTimes::is_endless`
    absl::InlinedVector<NodeId, 1> nodes = {};
    bool operator==(const Use&) const = default;
  };

  // The number of pods on each node.
  using Counts = absl::flat_hash_map<NodeId, int>;

  void replace(Use& held, Use wanted);

  const Counts& of(QueueId queue) const { return at(queue).all; }
  const Counts& endless_of(QueueId queue) const { return at(queue).endless; }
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

  std::vector<Nodes> queues_;
  Nodes total_;
};

}  // namespace muster::engine
