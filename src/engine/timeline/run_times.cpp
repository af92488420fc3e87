#include "engine/timeline/run_times.h"

#include <algorithm>

namespace muster::engine {

std::vector<WorkloadId> RunTimes::learn(const std::string& likeness, std::vector<Duration> runs) {
  if (runs.empty()) {
    learnt_.erase(likeness);
    return {};
  }
  std::ranges::sort(runs);
  const auto [entry, added] = learnt_.try_emplace(likeness);
  entry->second = {runs[runs.size() / 2], std::max(runs.back(), entry->second.longest)};
  std::vector<WorkloadId> running;
  // Others keep the estimate that they have, or each end in a large batch would move all the rest.
  if (!added) return running;
  for (auto next = followers_.lower_bound({likeness, WorkloadId::None});
       next != followers_.end() && next->first == likeness; ++next) {
    running.push_back(next->second);
  }
  return running;
}

Time RunTimes::end_of(const Timing& timing, Time start, Time now) const {
  std::optional<Duration> expected = timing.expected;
  if (const auto learnt = learnt_.find(timing.likeness); !expected && learnt != learnt_.end()) {
    expected = learnt->second.median;
  }
  const Time latest = timing.latest_end(start);
  if (expected && start + *expected > now)
    return std::min(start + *expected, latest > now ? latest : kNever);
  return latest > now ? latest : kNever;
}

bool RunTimes::is_endless(const Timing& timing) const {
  constexpr Duration kWorthWaiting = std::chrono::hours(12);
  return end_of(timing, Time{}, Time{}) > Time{} + kWorthWaiting;
}

Duration RunTimes::longest() const {
  Duration longest = {};
  for (const auto& [likeness, learnt] : learnt_) longest = std::max(longest, learnt.longest);
  return longest;
}

}  // namespace muster::engine
