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

// A queue may reclaim a whole workload, though the increments alone would end the borrowing. Shares
// are compared as if those had gone first.
std::optional<Rights::Standing> Trial::standing_of(const Runner& runner) {
  if (works_.increments_of(runner.id).empty()) return rights_.standing_of(runner);
  const auto with_increments = [&](bool are_counted) {
    const auto charge = [&](int sign) {
      for (const WorkloadId id : works_.increments_of(runner.id)) {
        const Holding* holding = works_.find(id)->holding.get();
        if (holding && holding->future && taken_.contains(id) == are_counted)
          quotas_.charge(holding->charges, Tense::Future, are_counted ? sign : -sign);
      }
    };
    charge(1);
    std::optional<Rights::Standing> standing = rights_.standing_of(runner);
    charge(-1);
    return standing;
  };
  std::optional<Rights::Standing> standing = with_increments(true);
  if (!standing) return standing;
  const std::optional<Rights::Standing> alone = with_increments(false);
  standing->borrows_by_growth = !alone;
  if (alone) standing->share_before = alone->share_before;
  if (alone) standing->share_after = alone->share_after;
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
