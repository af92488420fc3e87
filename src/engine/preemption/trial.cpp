#include "engine/preemption/trial.h"

#include <algorithm>
#include <ranges>

namespace muster::engine {

// NOLINTNEXTLINE(bugprone-exception-escape): only a broken invariant throws.
Trial::~Trial() { put_back_to(0); }

void Trial::clear_leaving(NodeId node) {
  if (!ledger_.leaving().contains(node)) return;
  const std::span slots = ledger_.slots_on(node);
  for (const SlotId id : std::vector(slots.begin(), slots.end())) {
    if (!ledger_.slot(id).leaving || shield_.counts_on(ledger_.slot(id))) continue;
    cleared_.emplace_back(ledger_.slot(id).pod, node);
    transaction_.release(id);
  }
}

bool Trial::is_spoken_for(const Runner& runner) const {
  if (shield_.empty() || runner.work->ends == kNever) return false;
  bool spoken_for = false;
  works_.for_each_slot(*runner.work,
                       [&](SlotId id) { spoken_for |= shield_.counts_on(ledger_.slot(id)); });
  return spoken_for;
}

bool Trial::has(const Runner& runner) const {
  return taken_.contains(runner.id) || taken_.contains(runner.gang);
}

// A workload that borrows may be evicted whole, though its increments alone would end its
// borrowing.
std::optional<Rights::Standing> Trial::standing_of(const Runner& runner) {
  const auto count_increments = [&](int sign) {
    for (const WorkloadId id : works_.increments_of(runner.id)) {
      if (const auto index = taken_.find(id); index != taken_.end())
        quotas_.charge(*victims_[index->second].runner->charges, Tense::Future, sign);
    }
  };
  count_increments(1);
  std::optional<Rights::Standing> standing = rights_.standing_of(runner);
  count_increments(-1);
  return standing;
}

bool Trial::take(const Runner& runner) {
  if (has(runner)) return false;
  std::optional<Rights::Standing> standing = standing_of(runner);
  const std::optional<Eviction::Cause> cause =
      standing ? rights_.cause(runner, *standing) : std::nullopt;
  if (!cause) return false;
  take(Victim{&runner, std::move(*standing), *cause});
  return true;
}

void Trial::take(Victim victim) {
  const auto add_slot = [&](SlotId id) {
    if (!ledger_.slot(id).leaving) victim.slots.emplace_back(id, ledger_.slot(id).node);
  };
  works_.for_each_slot(*victim.runner->work, add_slot);
  for (const WorkloadId id : works_.increments_of(victim.runner->id)) {
    const Work& increment = *works_.find(id);
    if (taken_.contains(id) || increment.since == kNever || increment.eviction) continue;
    victim.increments.push_back(&increment);
    works_.for_each_slot(increment, add_slot);
  }
  take_again(victims_.size(), std::move(victim));
}

Victim Trial::put_back(size_t index) {
  swap_with_last(index);
  Victim victim = std::move(victims_.back());
  victims_.pop_back();
  taken_.erase(victim.runner->id);
  count(victim, -1);
  for (const auto& [slot, node] : victim.slots | std::views::reverse) transaction_.restore(slot);
  return victim;
}

void Trial::take_again(size_t index, Victim victim) {
  taken_.emplace(victim.runner->id, victims_.size());
  count(victim, 1);
  for (const auto& [slot, node] : victim.slots) {
    transaction_.release(slot);
    clear_leaving(node);
  }
  victims_.push_back(std::move(victim));
  swap_with_last(index);
}

void Trial::swap_with_last(size_t index) {
  if (index + 1 == victims_.size()) return;
  std::swap(taken_.at(victims_[index].runner->id), taken_.at(victims_.back().runner->id));
  std::swap(victims_[index], victims_.back());
}

void Trial::put_back_to(size_t count) {
  while (victims_.size() > count) put_back(victims_.size() - 1);
}

void Trial::count(const Victim& victim, int sign) {
  quotas_.charge(*victim.runner->charges, Tense::Future, -sign);
  disruptions_.count(victim.runner->work->spec, sign);
  for (const Work* increment : victim.increments) {
    if (increment->holding) quotas_.charge(increment->holding->charges, Tense::Future, -sign);
    disruptions_.count(increment->spec, sign);
  }
}

bool Trial::is_justified() const {
  return std::ranges::all_of(victims_, [&](const Victim& victim) {
    return rights_.cause(*victim.runner, victim.standing).has_value();
  });
}

Loss Trial::loss() const {
  Loss loss{.broken_budgets = disruptions_.broken()};
  for (const Victim& victim : victims_) {
    loss += victim.runner->loss(now());
    for (const Work* increment : victim.increments) {
      if (increment->runner) loss += increment->runner->loss(now());
    }
  }
  return loss;
}

}  // namespace muster::engine
