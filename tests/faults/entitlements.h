#pragma once

#include "faults/ground_truth.h"

namespace muster::faults {

// Says which of a scenario's tasks may evict which. Each answer errs in the scheduler's favour.
class Entitlements {
 public:
  explicit Entitlements(const GroundTruth& truth) : truth_(truth), scenario_(truth.scenario) {}

  // Whether `winner` could have had a right to the capacity of `loser` at any moment since then.
  bool could_outrank(size_t winner, size_t loser, Time since) const;
  // Whether the task is within its queue's quota, and would fit without some borrowers.
  bool can_reclaim(size_t task, Time now) const;
  // Whether the task would fit without work of a lower priority in the same queue, or like it in
  // none.
  bool can_preempt(size_t task, Time now) const;
  // Whether only the stream of small pods has been in the task's way since then.
  bool is_starved(size_t task, Time since) const;

 private:
  bool could_have_borrowed(size_t team, Time since) const;
  int asked_by(size_t task) const;
  bool may_evict(size_t task) const;
  GroundTruth::Tasks evictable() const;
  bool can_reclaim_from(const GroundTruth::Tasks& victims, size_t task, size_t flavor,
                        Time now) const;
  // The use beyond quota of the team, or of its cohort if that is nested and the other team is
  // outside it.
  int excess_of(size_t team, size_t other, size_t flavor, const std::vector<int>& use) const;

  const GroundTruth& truth_;
  const FaultScenario& scenario_;
};

}  // namespace muster::faults
