#include "sim/run_progress.h"

#include <algorithm>
#include <utility>

#include "sim/report/report.h"

namespace muster::sim {

Duration RunProgress::begin(PodId pod, double gpus, Time now, double stretch) {
  std::vector<Duration>& saved = saved_for(pod);
  const Duration skipped = saved.empty() ? Duration{} : saved.back();
  if (!saved.empty()) saved.pop_back();
  running_[pod] = {now, gpus, stretch, skipped};
  return skipped;
}

void RunProgress::lose(PodId pod, const Checkpoints& checkpoints, Time now) {
  const auto entry = running_.extract(pod);
  if (!entry) return;
  const Run& run = entry.mapped();
  const Time saved_at = checkpoints.last(run.since, std::min(now, halted_));
  if (pod == PodId::None) {
    kept_ += saved_at - run.since;
    halted_ = kNever;
  }
  lost_gpu_hours_ += run.gpus * in_hours(now - saved_at);
  const Duration saved =
      run.skipped + std::chrono::round<Duration>((saved_at - run.since) / run.stretch);
  if (saved > Duration::zero()) saved_for(pod).push_back(saved);
}

Duration RunProgress::resume(Time now) {
  const Duration pause = now - std::exchange(halted_, kNever);
  if (const auto run = running_.find(PodId::None); run != running_.end())
    run->second.since += pause;
  return pause;
}

Duration RunProgress::useful_time(Time now) const {
  const auto run = running_.find(PodId::None);
  return kept_ + (run == running_.end() ? Duration{} : std::min(now, halted_) - run->second.since);
}

}  // namespace muster::sim
