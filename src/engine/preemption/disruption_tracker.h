#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/ledger/ledger.h"
#include "engine/workload_store.h"

namespace muster::engine {

using DisruptionBudgets = std::map<std::string, DisruptionBudget>;  // by "namespace/name"

// Lowers the budgets that cover a pod which was just told to go, since their status does not show
// that yet.
void record_disruption(const PodProfile& pod, DisruptionBudgets& budgets);

// Tracks what is left of each PodDisruptionBudget while a search takes victims and puts them back.
class DisruptionTracker {
 public:
  DisruptionTracker(const DisruptionBudgets& budgets, Ledger& ledger,
                    const WorkloadStore& workloads);

  // A sign of 1 takes the workload's pods and -1 puts them back.
  void count(const Workload& workload, int sign);
  // How many budgets are violated, or would be if this workload were evicted too.
  int violated() const { return violated_; }
  int violated_with(const Workload& workload);
  bool covers(const PodProfile& pod) const;

 private:
  struct Balance {
    const DisruptionBudget* budget;
    int left;
  };

  std::multimap<std::string, Balance> balances_;  // by namespace
  int violated_ = 0;
};

}  // namespace muster::engine
