#include "control/write.h"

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

}  // namespace muster::control
