#pragma once

#include <cstdint>
#include <ostream>
#include <string>

#include "faults/bug.h"
#include "faults/fault_scenario.h"

namespace muster::faults {

struct TrialResult {
  std::string violation = {};  // empty if every promise was kept
  size_t fingerprint = 0;      // of all writes, in order
  int64_t writes = 0;
  int64_t binds = 0;
  int64_t evictions = 0;
  int64_t crashes = 0;
  int64_t resizes = 0;  // of node groups
};

// Plays the scenario that the seed draws, first under its faults and then until all is at rest.
TrialResult run_trial(uint64_t seed, Bug bug = Bug::None, Family family = Family::Plain,
                      std::ostream* transcript = nullptr);

}  // namespace muster::faults
