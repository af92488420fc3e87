#pragma once

#include "engine/decisions.h"
#include "engine/ledger/ledger.h"
#include "engine/ledger/node_set.h"
#include "engine/workload_store.h"

namespace muster::engine {

// Finds the plans and the binds in flight that no longer fit, because another scheduler has put
// pods on their nodes or a policy has changed. A plan is made again; a bind is reported.
class ConflictDetector {
 public:
  ConflictDetector(Ledger& ledger, WorkloadStore& workloads)
      : ledger_(ledger), workloads_(workloads) {}

  // The node may have less to offer than the engine planned with.
  void suspect(NodeId node) { suspect_nodes_.insert(node); }
  // A pod has appeared that matters to affinity or spreading, which reach across nodes.
  void suspect_inter_pod_terms() { suspects_inter_pod_terms_ = true; }
  bool has_suspect_nodes() const { return !suspect_nodes_.empty(); }
  // Marks the workloads of conflicting plans for a replan, and lists the conflicting binds.
  void check(Decisions& decisions);

 private:
  bool is_plan(const Slot& slot) const;
  void check_slot(SlotId id, NodeId node, Decisions& decisions);

  Ledger& ledger_;
  WorkloadStore& workloads_;
  NodeSet suspect_nodes_;
  bool suspects_inter_pod_terms_ = false;
};

}  // namespace muster::engine
