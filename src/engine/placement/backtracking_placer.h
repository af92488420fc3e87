#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "engine/placement/placement_attempt.h"

namespace muster::engine {

// The furthest that seats were placed before one had nowhere to go.
struct DeadEnd {
  DomainId domain = kNone;
  int placed = -1;
  std::map<Obstacle, int> obstacles = {};
};

// Places seats one at a time, each checked against all before it, and backs up when stuck. This is
// what counting cannot do: members of different shapes, terms among members, half-placed slices.
class BacktrackingPlacer {
 public:
  explicit BacktrackingPlacer(PlacementAttempt& attempt) : attempt_(attempt) {}

  // The first pass through a domain is always made; only backing up is limited.
  std::optional<Proposal> fill(const GroupToPlace& group, DomainId domain);
  void renew_budget() { budget_ = kStepBudget; }
  // Looks for an arrangement in fewer domains, as far as the part is small enough to try them out.
  void tighten(const GroupToPlace& group, DomainId domain, Proposal& proposal);

  const DeadEnd& dead_end() const { return dead_end_; }
  bool gave_up() const { return gave_up_; }

 private:
  static constexpr int64_t kStepBudget = 200'000;
  static constexpr int64_t kStepBudgetPerDomain = 40'000;
  static constexpr int32_t kMaxPodsTightened = 16;

  class Walk;

  std::optional<Proposal> conclude(const Walk& walk, const GroupToPlace& group, size_t mark);

  PlacementAttempt& attempt_;
  int64_t budget_ = kStepBudget;
  int64_t tightening_budget_ = kStepBudgetPerDomain;
  DeadEnd dead_end_;
  bool gave_up_ = false;
};

// How many nodes of the domain each obstacle keeps the seat from.
std::map<Obstacle, int> count_obstacles(PlacementAttempt& attempt, uint32_t pod, DomainId domain);

}  // namespace muster::engine
