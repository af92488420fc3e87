#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/ledger/ledger.h"
#include "engine/workload_store.h"

namespace muster::engine {

using DisruptionBudgets = std::map<std::string, DisruptionBudget>;  // by "namespace/name"

// For when a victim's pod is told to go, which the world's count of a budget has yet to show.
void record_disruption(const PodProfile& pod, DisruptionBudgets& budgets);

// What is left of each disruption budget as victims are taken and put back.
class DisruptionTracker {
 public:
  DisruptionTracker(const DisruptionBudgets& budgets, Ledger& ledger,
                    const WorkloadStore& workloads);

  // A sign of 1 takes the workload's pods and -1 puts them back.
  void count(const Workload& workload, int sign);
  // How many budgets are overdrawn, or would be with this workload too.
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
