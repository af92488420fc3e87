#include "engine/admission/flavor_search.h"

#include <algorithm>

namespace muster::engine {

Charges total_charges(const FlavorChoice& choice) {
  Charges sum;
  for (const FlavorOptions::Option* option : choice) {
    if (option) add_to(sum, option->charges);
  }
  return sum;
}

// Most work gets the flavors that it prefers, so those are tried before anything is pruned.
void FlavorSearch::run() {
  if (std::ranges::any_of(needs_,
                          [](const FlavorOptions::Need& need) { return need.options.empty(); }))
    return;
  if (choose_first()) {
    first_choice_ = choice_;
    const auto has_others = [](const FlavorOptions::Need& need) { return need.options.size() > 1; };
    if (tests_.ends_with(choice_) || std::ranges::none_of(needs_, has_others)) return;
  }
  std::ranges::fill(choice_, nullptr);
  choose_from(0);
}

bool FlavorSearch::choose_first() {
  for (size_t need = 0; need < needs_.size(); ++need) {
    if (!may_take(need, needs_[need].options[0])) return false;
    choice_[need] = needs_[need].options.data();
  }
  return true;
}

// Returns whether the search ends. The needs before `first` have been chosen, and can start.
bool FlavorSearch::choose_from(size_t first) {
  const size_t end = end_of_pod_set(first);
  if (end == needs_.size()) {
    return choose_within(first, end,
                         [&] { return choice_ != first_choice_ && tests_.ends_with(choice_); });
  }
  for (size_t later = end; later < needs_.size(); later = end_of_pod_set(later)) {
    if (!choose_within(later, end_of_pod_set(later), [&] { return can_start(); })) return false;
  }
  return choose_within(first, end, [&] { return can_start() && choose_from(end); });
}

// Calls `next` with each choice for these needs until it returns true, and then clears the choice.
bool FlavorSearch::choose_within(size_t first, size_t end, Next next) {
  if (first == end) return next();
  bool ends = false;
  for (const FlavorOptions::Option& option : needs_[first].options) {
    if (!may_take(first, option)) continue;
    choice_[first] = &option;
    ends =
        ++tries_ > kMostTries || ((first + 1 == end || tests_.has_quota(total_charges(choice_))) &&
                                  choose_within(first + 1, end, next));
    if (ends) break;
  }
  choice_[first] = nullptr;
  return ends;
}

bool FlavorSearch::can_start() {
  return tests_.has_quota(total_charges(choice_)) && tests_.has_capacity(choice_);
}

size_t FlavorSearch::end_of_pod_set(size_t first) const {
  size_t end = first;
  while (end < needs_.size() && needs_[end].pod_set == needs_[first].pod_set) ++end;
  return end;
}

bool FlavorSearch::may_take(size_t need, const FlavorOptions::Option& option) const {
  const std::optional<size_t>& leader = needs_[need].follows;
  return !leader || !choice_[*leader] || choice_[*leader]->flavor == option.flavor;
}

}  // namespace muster::engine
