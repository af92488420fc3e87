#include "control/write.h"

#include <fmt/format.h>

namespace muster::control {

Action::Action() = default;
Action::Action(const Action& other) = default;
Action::Action(Action&& other) noexcept = default;
Action& Action::operator=(const Action& other) = default;
Action& Action::operator=(Action&& other) noexcept = default;
Action::~Action() = default;

const dialects::Metadata& object_of(const Action& action) {
  return std::visit([](const auto& one) -> const dialects::Metadata& { return one.object; },
                    action);
}

// A write that changes nothing makes no new version, so the message names the old one.
SetWaiting fence(const dialects::Pod& pod, std::string_view cause) {
  return {pod.metadata,
          {"SchedulerError", fmt::format("{} (at version {})", cause, pod.metadata.version)},
          pod.condition->reason.empty()};
}

}  // namespace muster::control
