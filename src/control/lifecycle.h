#pragma once

#include <optional>

#include "assembly/assembler.h"
#include "control/write.h"

namespace muster::control {

struct Move {
  std::optional<Action> action = {};
  Time wake = kNever;
  Amount evicts = 0;          // thousandths of an accelerator, which the engine has not counted
  bool is_reprieved = false;  // it would be evicted, but for the brake
};

// The next write for one queued workload. It follows from the objects and the engine alone, so a
// restart at any point takes up where the last process stopped.
//
//   no record -> pending -> quota reserved -> admitted -> resumed -> finished
//                   ^              |              |          |
//                   +--------------+--- evicted --+----------+
//
// With `has_paid`, an eviction was counted against the cap already, and its write is being
// repeated.
Move next_move(const assembly::Assembly& assembly, const engine::Engine& engine,
               const assembly::QueueBook& book, const Settings& settings, Time now, bool has_paid);

}  // namespace muster::control
