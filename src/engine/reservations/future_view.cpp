#include "engine/reservations/future_view.h"

#include <algorithm>

namespace muster::engine {

FutureView::FutureView(Ledger& ledger, QuotaTracker& quota_tracker, Time now)
    : ledger_(ledger), quota_tracker_(quota_tracker), time_(now), transaction_(ledger) {
  for (const auto& [end, slot] : ledger.endings()) {
    if (end != kEndsOnDemand) break;
    transaction_.release(slot);
  }
  go_to(now);
}

// NOLINTNEXTLINE(bugprone-exception-escape): only a broken invariant throws.
FutureView::~FutureView() {
  quota_tracker_.go_to(std::nullopt);
  for (const QuotaUsage& usage : added_) {
    quota_tracker_.simulate(usage, -1);
    quota_tracker_.count_resource_quotas(usage, -1);
  }
}

void FutureView::go_to(Time time) {
  for (; !released_.empty() && released_.back() > time; released_.pop_back(), ++changes_) {
    transaction_.undo_last();
  }
  release_slots(std::exchange(time_, time), time);
  changes_ += quota_tracker_.go_to(time);
}

void FutureView::release_slots(Time after, Time until) {
  const auto& slots = ledger_.endings();
  for (auto next = slots.upper_bound({after, kNone}); next != slots.end() && next->first <= until;
       ++next, ++changes_) {
    transaction_.release(next->second);
    released_.push_back(next->first);
  }
}

Time FutureView::end_after(Time time) const {
  const Time later = time + Duration(1);
  const auto slot = ledger_.endings().lower_bound({later, 0});
  const auto usage = quota_tracker_.endings().lower_bound({later, nullptr});
  return std::min(slot == ledger_.endings().end() ? kNever : slot->first,
                  usage == quota_tracker_.endings().end() ? kNever : usage->first);
}

void FutureView::occupy(std::span<const ReservedSlot> slots, const Charges& charges, Time end) {
  occupy(slots, {.charges = charges, .ends = end});
}

void FutureView::occupy(std::span<const ReservedSlot> slots, QuotaUsage usage) {
  usage.ends = std::max(usage.ends, time_ + Duration(1));
  usage.is_current = usage.is_after_preemption = true;
  for (const auto& [node, profile] : slots) {
    if (ledger_.exists(node))
      transaction_.add({.node = node, .profile = profile, .ends = usage.ends});
  }
  if (!usage.charges.empty()) {
    quota_tracker_.simulate(added_.emplace_back(std::move(usage)), 1);
    quota_tracker_.count_resource_quotas(added_.back(), 1);
  }
  changes_ += 1 + 2 * std::ssize(slots);
}

void release_ending(const Ledger& ledger, NodeId node, Time after, Time until,
                    Transaction& transaction) {
  // A release moves the node's last slot into the gap.
  for (size_t index = ledger.slots_on(node).size(); index-- > 0;) {
    const SlotId id = ledger.slots_on(node)[index];
    if (after < ledger.slot(id).ends && ledger.slot(id).ends <= until) transaction.release(id);
  }
}

}  // namespace muster::engine
