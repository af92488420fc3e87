#include "sim/runs.h"

#include "views/report.h"

namespace muster::sim {

Duration Runs::begin(PodId pod, Amount gpus, Time now, double stretch) {
  std::vector<Duration>& saved = saved_for(pod);
  const Duration skipped = saved.empty() ? Duration{} : saved.back();
  if (!saved.empty()) saved.pop_back();
  running_[pod] = {now, gpus, stretch, skipped};
  return skipped;
}

void Runs::lose(PodId pod, const Checkpoints& checkpoints, Time now) {
  const auto entry = running_.extract(pod);
  if (!entry) return;
  const Run& run = entry.mapped();
  const Time saved_at = checkpoints.last(run.since, now);
  lost_gpu_hours_ += static_cast<double>(run.gpus) * views::in_hours(now - saved_at);
  const Duration saved =
      run.skipped + std::chrono::round<Duration>((saved_at - run.since) / run.stretch);
  if (saved > Duration::zero()) saved_for(pod).push_back(saved);
}

}  // namespace muster::sim
