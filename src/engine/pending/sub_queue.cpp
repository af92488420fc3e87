#include "engine/pending/sub_queue.h"

#include <algorithm>

namespace muster::engine {
namespace {

// With more than this many, comparing them costs more than it saves.
constexpr size_t kMaxLeastCharges = 16;

bool asks_no_more(const Charges& these, const Charges& those) {
  return std::ranges::all_of(these, [&](const Charge& charge) {
    const auto* same = std::ranges::find(those, charge.cell, &Charge::cell);
    return same != those.end() && charge.amount <= same->amount;
  });
}

}  // namespace

void SubQueue::add_least_charges(const EquivalenceClass& equivalence_class) {
  const auto add = [&](const Charges& charges) {
    const auto covers = [&](const Charges& known) { return asks_no_more(known, charges); };
    if (std::ranges::any_of(least_charges, covers)) return;
    std::erase_if(least_charges,
                  [&](const Charges& known) { return asks_no_more(charges, known); });
    least_charges.push_back(charges);
  };
  if (least_charges.size() > kMaxLeastCharges) return add({});
  equivalence_class.for_each_least_charges(add);
}

const std::string* QueueHandle::blocked_by() const {
  if (!sub_queue->strict) return nullptr;
  const EquivalenceClass* first = sub_queue->classes.first_gang();
  return first && first->head() < entry() ? first->head().name : nullptr;
}

WorkloadId QueueHandle::shorter_in_class() const {
  const auto& limited = equivalence_class().time_limited;
  const bool has_one =
      !sub_queue->strict && !limited.empty() && limited.begin()->max_stay < entry().max_stay;
  return has_one ? limited.begin()->id : WorkloadId::None;
}

void QueueHandle::remove() const {
  sub_queue->classes.remove(position);
  if (sub_queue->strict) sub_queue->activate();
}

}  // namespace muster::engine
