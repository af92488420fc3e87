#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "engine/placement/placement_attempt.h"

namespace muster::engine {

// The furthest that the search got before a pod had nowhere to go.
struct DeadEnd {
  DomainId domain = kNone;
  int placed = -1;
  std::map<Obstacle, int> obstacles = {};
};

// Places pods one at a time, checking each against all earlier ones, and backtracks when stuck.
// This handles what counting cannot: pods of different shapes, terms among members, and partly
// placed slices.
class BacktrackingPlacer {
 public:
  // Only if it `explains` does a dead end have its obstacles, which takes a look at every node.
  BacktrackingPlacer(PlacementAttempt& attempt, bool explains)
      : attempt_(attempt), explains_(explains) {}

  // The first pass through a domain is always made. Only backtracking is limited by the budget.
  std::optional<Proposal> fill(const GroupToPlace& group, DomainId domain);
  // Backtracking seldom helps a large group, so that gets the whole budget only at its last level.
  void renew_budget(const GroupToPlace& group, bool is_last_level) {
    budget_ =
        is_last_level || group.pod_count <= kMaxPodsTightened ? kStepBudget : kSmallStepBudget;
  }
  // Replaces the proposal with one in fewer domains, if the group is small enough to search and one
  // is found.
  void tighten(const GroupToPlace& group, DomainId domain, Proposal& proposal);

  const DeadEnd& dead_end() const { return dead_end_; }
  bool gave_up() const { return gave_up_; }

 private:
  static constexpr int64_t kStepBudget = 200'000;
  static constexpr int64_t kSmallStepBudget = 2'000;
  static constexpr int64_t kStepBudgetPerDomain = 40'000;
  static constexpr int32_t kMaxPodsTightened = 16;

  class Walk;

  std::optional<Proposal> conclude(const Walk& walk, const GroupToPlace& group, size_t mark);

  PlacementAttempt& attempt_;
  bool explains_;
  int64_t budget_ = kStepBudget;
  int64_t tightening_budget_ = kStepBudgetPerDomain;
  DeadEnd dead_end_;
  bool gave_up_ = false;
};

// For each obstacle, the number of the domain's nodes from which it keeps the pod.
std::map<Obstacle, int> count_obstacles(PlacementAttempt& attempt, uint32_t pod, DomainId domain);

}  // namespace muster::engine
