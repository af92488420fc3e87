#pragma once

#include <functional>
#include <optional>
#include <string>

#include "scheduler/loop/scheduler.h"

namespace muster::service {

using ExtenderAnswer = std::function<std::optional<std::string>(loop::Scheduler&)>;

// Reads kube-scheduler's request to filter or to prioritize, which takes the time, on any thread.
// The result gives its pod the policies that Muster's own would have. Throws InputError.
ExtenderAnswer read_extender_call(bool filters, std::string_view body);

}  // namespace muster::service
