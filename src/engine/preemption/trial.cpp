#include "engine/preemption/trial.h"

#include <algorithm>
#include <ranges>

namespace muster::engine {

void Loss::add(const Runner& runner) {
  priority = std::max(priority, runner.priority);
  accelerators += runner.accelerators;
  age = std::max(age, Time{} - runner.since);
  ++victims;
}

// NOLINTNEXTLINE(bugprone-exception-escape): only a broken invariant throws.
Trial::~Trial() { put_back_to(0); }

void Trial::clear_leaving(NodeId node) {
  if (!ledger_.leaving().contains(node)) return;
  const std::span slots = ledger_.slots_on(node);
  for (const SlotId id : std::vector(slots.begin(), slots.end())) {
    if (!ledger_.slot(id).leaving) continue;
    cleared_.emplace_back(ledger_.slot(id).pod, node);
    transaction_.release(id);
  }
}

bool Trial::take(const Runner& runner) {
  if (has(runner)) return false;
  const std::optional<Rights::Standing> standing = rights_.standing_of(runner);
  const std::optional<Eviction::Cause> cause =
      standing ? rights_.cause(runner, *standing) : std::nullopt;
  if (!cause) return false;
  take(Victim{&runner, *standing, *cause});
  return true;
}

void Trial::take(Victim victim) {
  works_.for_each_slot(*victim.runner->work, [&](SlotId id) {
    if (!ledger_.slot(id).leaving) victim.slots.emplace_back(id, ledger_.slot(id).node);
  });
  take_again(victims_.size(), std::move(victim));
}

Victim Trial::put_back(size_t index) {
  const auto place = victims_.begin() + static_cast<std::ptrdiff_t>(index);
  Victim victim = std::move(*place);
  victims_.erase(place);
  taken_.erase(victim.runner);
  count(victim, -1);
  for (const auto& [slot, node] : victim.slots | std::views::reverse) transaction_.restore(slot);
  return victim;
}

void Trial::take_again(size_t index, Victim victim) {
  taken_.insert(victim.runner);
  count(victim, 1);
  for (const auto& [slot, node] : victim.slots) {
    transaction_.release(slot);
    clear_leaving(node);
  }
  victims_.insert(victims_.begin() + static_cast<std::ptrdiff_t>(index), std::move(victim));
}

void Trial::put_back_to(size_t count) {
  while (victims_.size() > count) put_back(victims_.size() - 1);
}

void Trial::count(const Victim& victim, int sign) {
  quotas_.charge(*victim.runner->charges, Tense::Future, -sign);
  disruptions_.count(victim.runner->work->spec, sign);
}

bool Trial::is_justified() const {
  return std::ranges::all_of(victims_, [&](const Victim& victim) {
    return rights_.cause(*victim.runner, victim.standing).has_value();
  });
}

Loss Trial::loss() const {
  Loss loss{.broken_budgets = disruptions_.broken()};
  for (const Victim& victim : victims_) loss.add(*victim.runner);
  return loss;
}

}  // namespace muster::engine
