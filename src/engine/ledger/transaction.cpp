#include "engine/ledger/transaction.h"

#include <algorithm>
#include <utility>

namespace muster::engine {

// Only a broken invariant throws, which ends the process.
// NOLINTNEXTLINE(bugprone-exception-escape)
Transaction::~Transaction() {
  while (!steps_.empty()) undo_last();
}

SlotId Transaction::add(Slot slot) {
  return steps_.emplace_back(Step{ledger_.add(std::move(slot)), kNone}).slot;
}

void Transaction::release(SlotId id) { steps_.push_back({id, ledger_.release(id)}); }

void Transaction::restore(SlotId id) {
  const auto step = std::ranges::find(steps_.rbegin(), steps_.rend(), id, &Step::slot);
  std::iter_swap(step, steps_.rbegin());
  undo_last();
}

void Transaction::undo_last() {
  const auto [slot, released_from] = steps_.back();
  steps_.pop_back();
  if (released_from == kNone) {
    ledger_.erase(slot);
  } else {
    ledger_.restore(slot, released_from);
  }
}

}  // namespace muster::engine
