#include "engine/brake.h"

#include <algorithm>

namespace muster::engine {
namespace {

// An hour from the end of its minute.
constexpr Duration kTollLifetime = std::chrono::minutes(61);

}  // namespace

void Brake::set(const Pauses& pauses, const Tolls& tolls, Bans bans) {
  pauses_ = pauses;
  bans_ = std::move(bans);
  if (!cap_) return;
  for (const auto& [minute, stored] : tolls) {
    const Amount unknown = kWholeCard * std::max<Amount>(0, stored - whole_cards(tolls_[minute]));
    tolls_[minute] += unknown;
    evicted_ += unknown;
  }
}

bool Brake::expire_tolls(Time now) {
  const Amount before = evicted_;
  for (; !tolls_.empty() && tolls_.begin()->first + kTollLifetime <= now;
       tolls_.erase(tolls_.begin()))
    evicted_ -= tolls_.begin()->second;
  return evicted_ < before;
}

bool Brake::expire_bans(Time now) {
  return std::erase_if(bans_, [&](const auto& ban) { return ban.second <= now; }) > 0;
}

Time Brake::wake() const {
  Time wake = tolls_.empty() ? kNever : tolls_.begin()->first + kTollLifetime;
  for (const auto& [name, until] : bans_) wake = std::min(wake, until);
  return wake;
}

bool Brake::lets_evict(Amount thousandths) const {
  return !pauses_.evictions &&
         (!cap_ || thousandths == 0 || whole_cards(evicted_ + thousandths) <= *cap_);
}

void Brake::count_eviction(Amount thousandths, Time now) {
  if (!cap_ || thousandths == 0) return;
  tolls_[std::chrono::floor<std::chrono::minutes>(now)] += thousandths;
  evicted_ += thousandths;
}

Brake::Tolls Brake::tolls() const {
  Tolls whole;
  for (const auto& [minute, thousandths] : tolls_) whole[minute] = whole_cards(thousandths);
  return whole;
}

Amount Brake::evicted() const { return whole_cards(evicted_); }

}  // namespace muster::engine
