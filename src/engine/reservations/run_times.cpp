#include "engine/reservations/run_times.h"

#include <algorithm>

namespace muster::engine {

std::vector<WorkloadId> RunTimes::record(const std::string& runtime_key,
                                         std::vector<Duration> runs) {
  if (runs.empty()) {
    histories_.erase(runtime_key);
    return {};
  }
  std::ranges::sort(runs);
  const auto [entry, added] = histories_.try_emplace(runtime_key);
  entry->second = {runs[runs.size() / 2], std::max(runs.back(), entry->second.longest)};
  std::vector<WorkloadId> running;
  // After the first runs, running workloads keep their estimates. Otherwise each end in a large
  // batch would move all the others.
  if (!added) return running;
  for (auto next = watchers_.lower_bound({runtime_key, WorkloadId::None});
       next != watchers_.end() && next->first == runtime_key; ++next) {
    running.push_back(next->second);
  }
  return running;
}

Time RunTimes::end_of(const Timing& timing, Time start, Time now) const {
  std::optional<Duration> expected = timing.expected;
  if (const auto history = histories_.find(timing.runtime_key);
      !expected && history != histories_.end()) {
    expected = history->second.median;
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
  for (const auto& [runtime_key, history] : histories_)
    longest = std::max(longest, history.longest);
  return longest;
}

}  // namespace muster::engine
