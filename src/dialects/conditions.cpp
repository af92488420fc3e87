#include "dialects/conditions.h"

#include <algorithm>

#include "dialects/fields.h"

namespace muster::dialects {

Conditions::Conditions(const formats::Value& status) {
  for (const formats::Value& item : status["conditions"].items()) {
    all_.push_back({item["type"].text(), item["status"].text() == "True", item["reason"].text(),
                    item["message"].text(), decode_time(item["lastTransitionTime"])});
  }
}

const Condition* Conditions::find(std::string_view type) const {
  const auto found = std::ranges::find(all_, type, &Condition::type);
  return found == all_.end() ? nullptr : &*found;
}

bool Conditions::is_true(std::string_view type) const { return find(type) && find(type)->is_true; }

std::string Conditions::reason(std::string_view type) const {
  return find(type) ? find(type)->reason : "";
}

void Conditions::set(Condition condition) {
  const auto found = std::ranges::find(all_, condition.type, &Condition::type);
  if (found == all_.end()) return all_.push_back(std::move(condition));
  if (found->is_true == condition.is_true) condition.since = found->since;
  *found = std::move(condition);
}

}  // namespace muster::dialects
