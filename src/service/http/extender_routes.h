#pragma once

#include <functional>
#include <optional>
#include <string>

#include "scheduler/loop/scheduler.h"

namespace muster::service {

using ExtenderAnswer = std::function<std::optional<std::string>(loop::Scheduler&)>;

// Parses kube-scheduler's filter or prioritize request. Parsing is the slow part, and may run on
// any thread. The returned function runs on the scheduling loop, and applies the telemetry policies
// that Muster would apply to the same pod. Throws InputError.
ExtenderAnswer read_extender_call(bool filters, std::string_view body);

}  // namespace muster::service
