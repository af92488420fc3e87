#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <absl/functional/function_ref.h>

#include "engine/quota/flavor_options.h"

namespace muster::engine {

// One option for each need of a workload's FlavorOptions; null where none has been chosen.
using FlavorChoice = absl::InlinedVector<const FlavorOptions::Option*, 2>;

Charges total_charges(const FlavorChoice& choice);

// Visits the combinations of flavors in order of preference, one pod set after another. It prunes a
// branch as soon as the chosen pod sets cannot start, alone or with any one that is still to come.
class FlavorSearch {
 public:
  // Combinations, whole or in part, that one search may look at.
  static constexpr int kMostTries = 100'000;

  // If either of the first two tests passes for a combination, it must pass for every part of it.
  struct Tests {
    absl::FunctionRef<bool(const Charges&)> has_quota;
    // This test costs more, so it is run only for whole pod sets that have quota.
    absl::FunctionRef<bool(const FlavorChoice&)> has_capacity;
    // Whether the search ends with this whole combination, which the other tests have not seen.
    absl::FunctionRef<bool(const FlavorChoice&)> ends_with;
  };

  FlavorSearch(const FlavorOptions& options, const Tests& tests)
      : needs_(options.needs), tests_(tests), choice_(needs_.size()) {}

  void run();
  int tries() const { return tries_; }

 private:
  using Next = absl::FunctionRef<bool()>;

  bool choose_first();
  bool choose_from(size_t first);
  bool choose_within(size_t first, size_t end, Next next);
  bool can_start();
  size_t end_of_pod_set(size_t first) const;
  bool may_take(size_t need, const FlavorOptions::Option& option) const;

  std::span<const FlavorOptions::Need> needs_;
  Tests tests_;
  FlavorChoice choice_;
  FlavorChoice first_choice_;
  int tries_ = 0;
};

}  // namespace muster::engine
