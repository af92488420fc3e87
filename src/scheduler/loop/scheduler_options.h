#pragma once

#include <functional>

#include "dialects/core/writes.h"
#include "model/settings.h"

namespace muster::loop {

struct SchedulerOptions {
  Settings settings = {};
  // Whether to write histories, conditions and events, which a simulation does without.
  bool reports = true;
  // Called for each decision that makes an event, even if the event is later shed.
  std::function<void(const dialects::CreateEvent&)> on_event = [](const auto&) {};
  // Whether to only predict decisions and write nothing, as `--dry-run` does.
  bool is_dry_run = false;
  // Whether there is an API server to ask what its admission plugins make of pod templates.
  bool dry_runs_pods = false;
};

}  // namespace muster::loop
