#pragma once

#include <optional>

#include "scheduler/cache/cache.h"
#include "scheduler/controllers/write.h"

namespace muster::controllers {

struct NextAction {
  std::optional<dialects::AnyWrite> any_write = {};
  Time next_deadline = kNever;
  Amount eviction_cost = 0;  // thousandths of an accelerator, which the engine has not counted
  bool is_eviction_deferred = false;  // it would be evicted, but for the brake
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
NextAction next_action(const cache::WorkloadEntry& entry, const engine::Engine& engine,
                       const dialects::KueueQueues& book, const Settings& settings, Time now,
                       bool has_paid);

}  // namespace muster::controllers
