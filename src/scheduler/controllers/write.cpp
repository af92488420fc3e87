#include "scheduler/controllers/write.h"

#include <fmt/format.h>

namespace muster::controllers {

// A write that changes nothing creates no new version, so the message names the present one.
dialects::SetWaiting fence(const dialects::Pod& pod, std::string_view cause) {
  return {
      pod.metadata,
      {"SchedulerError", fmt::format("{} (at version {})", cause, pod.metadata.resource_version)},
      pod.condition->reason.empty()};
}

}  // namespace muster::controllers
