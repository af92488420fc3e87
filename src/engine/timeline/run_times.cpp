#include "engine/timeline/run_times.h"

#include <algorithm>

namespace muster::engine {

std::vector<WorkloadId> RunTimes::learn(const std::string& likeness, std::optional<Duration> time) {
  if (!time) {
    learnt_.erase(likeness);
    return {};
  }
  std::vector<WorkloadId> running;
  // Others keep the estimate that they have, or each end in a large batch would move all the rest.
  if (!learnt_.insert_or_assign(likeness, *time).second) return running;
  for (auto next = followers_.lower_bound({likeness, WorkloadId::None});
       next != followers_.end() && next->first == likeness; ++next) {
    running.push_back(next->second);
  }
  return running;
}

Time RunTimes::end_of(const Timing& timing, Time start, Time now) const {
  std::optional<Duration> expected = timing.expected;
  if (const auto learnt = learnt_.find(timing.likeness); !expected && learnt != learnt_.end()) {
    expected = learnt->second;
  }
  const Time latest = timing.latest_end(start);
  if (expected && start + *expected > now)
    return std::min(start + *expected, latest > now ? latest : kNever);
  return latest > now ? latest : kNever;
}

}  // namespace muster::engine
