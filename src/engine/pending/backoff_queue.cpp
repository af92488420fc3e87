#include "engine/pending/backoff_queue.h"

#include <algorithm>

namespace muster::engine {
namespace {

// A pause is this fraction of the time that the sub-queue's first workload has waited, within
// bounds. Work that is owed its quota has the lower one.
constexpr int kWaitPerPause = 4;
constexpr Duration kShortestPause = std::chrono::seconds(10);
constexpr Duration kLongestPause = std::chrono::minutes(1);
constexpr Duration kLongestPauseOfBorrower = std::chrono::minutes(10);

constexpr size_t kMaxClassesLinedUp = 32;
constexpr size_t kShortLine = 4;

// Backoffs end at multiples of this, so that one cycle serves many.
using TenSeconds = std::chrono::duration<int64_t, std::deca>;

}  // namespace

void BackoffQueue::add(SubQueue& sub_queue, Time now) {
  sub_queue.is_backing_off = true;
  const Time end = std::chrono::floor<TenSeconds>(now + pause_for(sub_queue, now));
  places_[&sub_queue] = {ends_.emplace(end, &sub_queue)};
  if (sub_queue.classes.size() > kMaxClassesLinedUp) {
    if (sub_queue.least_charges.empty()) line_up(sub_queue, {}, {});
    for (const Charges& charges : sub_queue.least_charges) line_up(sub_queue, charges, {});
    return;
  }
  sub_queue.classes.for_each_class([&](const EquivalenceClass& one) {
    one.for_each_least_charges([&](const Charges& charges) {
      if (one.unmet_needs.empty()) line_up(sub_queue, charges, {});
      for (const CapacityNeed& need : one.unmet_needs) line_up(sub_queue, charges, need);
    });
  });
}

void BackoffQueue::line_up(SubQueue& sub_queue, const Charges& charges,
                           const CapacityNeed& capacity) {
  const std::optional<Charge> quota = need_of_cohort(charges);
  if (!quota) return;
  const auto line = lines_.try_emplace({quota->cell, quota->amount, capacity}).first;
  auto& places = places_.at(&sub_queue).in_lines;
  if (std::ranges::find(places, line, &Place::first) == places.end())
    places.emplace_back(line, line->second.keys.insert(order_.least_key(sub_queue, charges)));
}

Duration BackoffQueue::pause_for(const SubQueue& sub_queue, Time now) const {
  const auto borrows = [&](const Charges& charges) {
    return quotas_.ownership(charges, quotas_.top_branch(sub_queue.queue)) ==
           QuotaOwnership::Borrowed;
  };
  const bool is_borrower =
      sub_queue.queue != kNone && std::ranges::all_of(sub_queue.least_charges, borrows);
  return std::clamp((now - sub_queue.classes.first().head().created) / kWaitPerPause,
                    kShortestPause, is_borrower ? kLongestPauseOfBorrower : kLongestPause);
}

// What must be available in a cohort for the charges to fit, which is an empty charge if they need
// nothing of one. Returns nothing if the queue's own limit refuses them.
std::optional<Charge> BackoffQueue::need_of_cohort(const Charges& charges) const {
  const Charge* main = quotas_.main_charge(charges);
  if (!main) return Charge{};
  const QuotaForest::Cell& own = quotas_.cell(main->cell);
  const Amount used = own.use(UsageView::AfterPreemption);
  if (main->amount > (own.parent == kNone ? own.nominal : own.max) - used) return std::nullopt;
  Charge need{own.parent, main->amount - std::max<Amount>(0, own.guaranteed - used)};
  if (need.cell == kNone || need.amount <= 0) return Charge{};
  while (quotas_.cell(need.cell).passes_on()) need.cell = quotas_.cell(need.cell).parent;
  return need;
}

void BackoffQueue::remove(SubQueue& sub_queue) {
  sub_queue.is_backing_off = false;
  const auto entry = places_.extract(&sub_queue);
  ends_.erase(entry.mapped().end);
  for (const auto& [line, key] : entry.mapped().in_lines) {
    if (line->second.next == key) ++line->second.next;
    line->second.keys.erase(key);
  }
  if (!places_.empty()) return;
  open_lines_.clear();
  lines_.clear();
}

SubQueue* BackoffQueue::due_by(Time time) const {
  return ends_.empty() || next_deadline() > time ? nullptr : ends_.begin()->second;
}

bool BackoffQueue::has_quota(const Need& need) const {
  return need.cell == kNone ||
         need.amount <= quotas_.available(need.cell, UsageView::AfterPreemption);
}

// For a short line, the hints of its classes cost less than a count of the capacity.
bool BackoffQueue::is_open(const Lines::value_type& line) const {
  const auto& [need, waiting] = line;
  return waiting.next != waiting.keys.end() && has_quota(need) &&
         (!need.capacity.shape || waiting.keys.size() <= kShortLine ||
          placer_.meets(need.capacity));
}

void BackoffQueue::rewind() {
  open_lines_.clear();
  for (auto line = lines_.begin(); line != lines_.end();) {
    if (line->second.keys.empty()) {
      line = lines_.erase(line);
    } else if (has_quota(line->first)) {
      line->second.next = line->second.keys.begin();
      open_lines_.push_back(line++);
    } else {
      line = lines_.upper_bound({line->first.cell, INT64_MAX});
    }
  }
}

SubQueue* BackoffQueue::next(const SortKey* rival) {
  std::erase_if(open_lines_, [&](Lines::iterator line) { return !is_open(*line); });
  const auto key_of = [](Lines::iterator line) -> const SortKey& { return *line->second.next; };
  const auto first = std::ranges::min_element(open_lines_, Before(), key_of);
  if (first == open_lines_.end() || (rival && key_of(*first) > *rival)) return nullptr;
  return static_cast<SubQueue*>(((*first)->second.next++)->node);
}

}  // namespace muster::engine
