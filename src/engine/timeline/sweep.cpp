#include "engine/timeline/sweep.h"

#include <algorithm>

namespace muster::engine {

Sweep::Sweep(Ledger& ledger, Treasury& treasury, Time now)
    : ledger_(ledger), treasury_(treasury), time_(now), transaction_(ledger) {
  for (const auto& [end, slot] : ledger.endings()) {
    if (end != kAtWill) break;
    transaction_.release(slot);
  }
  go_to(now);
}

// NOLINTNEXTLINE(bugprone-exception-escape): only a broken invariant throws.
Sweep::~Sweep() {
  for (const Holding* holding : returned_) treasury_.suppose(*holding, 1);
  for (const Holding& holding : supposed_) {
    treasury_.suppose(holding, -1);
    treasury_.count_caps(holding, -1);
  }
}

void Sweep::go_to(Time time) {
  for (; !released_.empty() && released_.back() > time; released_.pop_back(), ++steps_) {
    transaction_.undo_last();
  }
  for (; !returned_.empty() && returned_.back()->ends > time; returned_.pop_back(), ++steps_) {
    treasury_.suppose(*returned_.back(), 1);
  }
  release_slots(std::exchange(time_, time), time);
  const auto& holdings = treasury_.endings();
  for (; !holdings.empty() && holdings.begin()->first <= time; ++steps_) {
    treasury_.suppose(*returned_.emplace_back(holdings.begin()->second), -1);
  }
}

void Sweep::release_slots(Time after, Time until) {
  const auto& slots = ledger_.endings();
  for (auto next = slots.upper_bound({after, kNone}); next != slots.end() && next->first <= until;
       ++next, ++steps_) {
    transaction_.release(next->second);
    released_.push_back(next->first);
  }
}

Time Sweep::end_after(Time time) const {
  const Time later = time + Duration(1);
  const auto slot = ledger_.endings().lower_bound({later, 0});
  const auto holding = treasury_.endings().lower_bound({later, nullptr});
  return std::min(slot == ledger_.endings().end() ? kNever : slot->first,
                  holding == treasury_.endings().end() ? kNever : holding->first);
}

void Sweep::occupy(std::span<const Berth> berths, const Charges& charges, Time end) {
  occupy(berths, {.charges = charges, .ends = end});
}

void Sweep::occupy(std::span<const Berth> berths, Holding holding) {
  holding.ends = std::max(holding.ends, time_ + Duration(1));
  holding.present = holding.future = true;
  for (const auto& [node, profile] : berths) {
    if (ledger_.exists(node))
      transaction_.add({.node = node, .profile = profile, .ends = holding.ends});
  }
  if (!holding.charges.empty()) {
    treasury_.suppose(supposed_.emplace_back(std::move(holding)), 1);
    treasury_.count_caps(supposed_.back(), 1);
  }
  steps_ += 1 + 2 * std::ssize(berths);
}

Evacuation::Evacuation(Ledger& ledger, absl::FunctionRef<bool(const Slot&)> stays)
    : transaction_(ledger), leaving_(ledger.node_limit()) {
  for (NodeId node = 0; node < ledger.node_limit(); ++node) {
    std::ranges::copy_if(ledger.slots_on(node), std::back_inserter(leaving_[node]), [&](SlotId id) {
      return !ledger.slot(id).permanent && !stays(ledger.slot(id));
    });
    if (!leaving_[node].empty() && ledger.exists(node)) order_.push_back(node);
  }
  std::ranges::sort(order_, {}, [&](NodeId node) {
    return std::tuple(leaving_[node].size(), -ledger.columns().free_accelerators(node), node);
  });
  steps_ = std::ssize(order_);
}

void Evacuation::clear(size_t nodes) {
  for (; cleared_ > nodes; --cleared_) {
    for (size_t left = leaving_[order_[cleared_ - 1]].size(); left > 0; --left, ++steps_)
      transaction_.undo_last();
  }
  for (; cleared_ < nodes; ++cleared_) {
    for (const SlotId slot : leaving_[order_[cleared_]]) transaction_.release(slot);
    steps_ += std::ssize(leaving_[order_[cleared_]]);
  }
}

size_t Evacuation::pods_on(std::span<const Berth> berths) const {
  size_t pods = 0;
  NodeId last = kNone;
  for (const Berth& berth : berths)
    pods += std::exchange(last, berth.node) == berth.node ? 0 : leaving_[berth.node].size();
  return pods;
}

}  // namespace muster::engine
