#include "engine/brake.h"

#include <algorithm>

namespace muster::engine {
namespace {

// An eviction counts for an hour from the end of its minute.
constexpr Duration kEvictionWindow = std::chrono::minutes(61);

}  // namespace

void Brake::set(const Pauses& pauses, const EvictionsByMinute& evictions, Quarantine quarantine) {
  pauses_ = pauses;
  quarantine_ = std::move(quarantine);
  if (!cap_) return;
  for (const auto& [minute, stored] : evictions) {
    const Amount unknown =
        kWholeCard * std::max<Amount>(0, stored - whole_cards(evictions_[minute]));
    evictions_[minute] += unknown;
    evicted_ += unknown;
  }
}

bool Brake::expire_evictions(Time now) {
  const Amount before = evicted_;
  for (; !evictions_.empty() && evictions_.begin()->first + kEvictionWindow <= now;
       evictions_.erase(evictions_.begin()))
    evicted_ -= evictions_.begin()->second;
  return evicted_ < before;
}

bool Brake::expire_quarantine(Time now) {
  return std::erase_if(quarantine_, [&](const auto& ban) { return ban.second <= now; }) > 0;
}

Time Brake::next_deadline() const {
  Time deadline = evictions_.empty() ? kNever : evictions_.begin()->first + kEvictionWindow;
  for (const auto& [name, until] : quarantine_) deadline = std::min(deadline, until);
  return deadline;
}

bool Brake::allows_eviction(Amount thousandths) const {
  return !pauses_.evictions &&
         (!cap_ || thousandths == 0 || whole_cards(evicted_ + thousandths) <= *cap_);
}

void Brake::count_eviction(Amount thousandths, Time now) {
  if (!cap_ || thousandths == 0) return;
  evictions_[std::chrono::floor<std::chrono::minutes>(now)] += thousandths;
  evicted_ += thousandths;
}

Brake::EvictionsByMinute Brake::evictions_by_minute() const {
  EvictionsByMinute whole;
  for (const auto& [minute, thousandths] : evictions_) whole[minute] = whole_cards(thousandths);
  return whole;
}

Amount Brake::evicted() const { return whole_cards(evicted_); }

}  // namespace muster::engine
