#include "scheduler/controllers/write.h"

#include <fmt/format.h>

namespace muster::controllers {

AnyWrite::AnyWrite() = default;
AnyWrite::AnyWrite(const AnyWrite& other) = default;
AnyWrite::AnyWrite(AnyWrite&& other) noexcept = default;
AnyWrite& AnyWrite::operator=(const AnyWrite& other) = default;
AnyWrite& AnyWrite::operator=(AnyWrite&& other) noexcept = default;
AnyWrite::~AnyWrite() = default;

const dialects::ObjectMeta& object_of(const AnyWrite& any_write) {
  return std::visit([](const auto& one) -> const dialects::ObjectMeta& { return one.object; },
                    any_write);
}

// A write that changes nothing makes no new version, so the message names the old one.
SetWaiting fence(const dialects::Pod& pod, std::string_view cause) {
  return {
      pod.metadata,
      {"SchedulerError", fmt::format("{} (at version {})", cause, pod.metadata.resource_version)},
      pod.condition->reason.empty()};
}

}  // namespace muster::controllers
