#pragma once

#include <optional>

#include "dialects/kueue/queues.h"
#include "dialects/writes.h"
#include "engine/engine.h"
#include "model/settings.h"
#include "scheduler/cache/workload_entry.h"

namespace muster::controllers {

// What to do next for one queued workload.
struct NextAction {
  std::optional<dialects::AnyWrite> action = {};
  Time next_deadline = kNever;  // when to ask again, even if nothing changes
  // If the write starts an eviction that the engine has not counted toward the brake: its cost, in
  // thousandths of an accelerator.
  Amount eviction_cost = 0;
  bool is_eviction_deferred = false;  // the workload should be evicted, but the brake forbids it
};

// The next write to a queued workload's Kueue Workload or to its owner. It depends only on the
// cached objects and the engine, so after a restart it continues where the last process stopped.
//
//   no Workload -> pending -> quota reserved -> admitted -> resumed -> finished
//                     ^              |              |          |
//                     +--------------+--- evicted --+----------+
//
// `is_eviction_counted` says that the write of an eviction is being repeated, so that the brake
// does not count its cost twice.
NextAction next_action(const cache::WorkloadEntry& entry, const engine::Engine& engine,
                       const dialects::KueueQueues& queues, const Settings& settings, Time now,
                       bool is_eviction_counted);

}  // namespace muster::controllers
