#include "sim/run_clock.h"

#include <algorithm>
#include <chrono>

namespace muster::sim {

void RunClock::reset(bool resumes) {
  if (!resumes) progress_ = {};
  checkpoints_ = {};
  gang_end_ = first_start_ = kNever;
}

void RunClock::start_pods(Pods pods, bool resume) {
  const Time now = server_->now();
  for (const cache::PodRecord* record : pods) {
    if (progress_.has(record->id)) continue;
    const Duration saved = progress_.begin(record->id, cache_->accelerators_of(*record), now);
    const std::optional<Duration> run_time = server_->runs_for(record->pod.metadata.uid);
    if (resume && run_time && saved > Duration::zero()) {
      kubelets_->set_end(record->pod.metadata.key(),
                         now + std::max(Duration::zero(), *run_time - saved));
    }
  }
}

void RunClock::start_gang(const std::string& owner_uid, Pods pods, double stretch) {
  const Time now = server_->now();
  if (pods.size() > 1) first_start_ = std::min(first_start_, now);
  std::optional<Duration> run_time = server_->runs_for(owner_uid);
  double gpus = 0;
  for (const cache::PodRecord* record : pods) {
    run_time = std::max(run_time, server_->runs_for(record->pod.metadata.uid));
    if (!progress_.has(record->id)) gpus += cache_->accelerators_of(*record);
  }
  const Duration saved = progress_.begin(PodId::None, gpus, now, stretch);
  gang_end_ = kNever;
  if (run_time) {
    const Duration left = std::max(Duration::zero(), *run_time - saved);
    gang_end_ = now + std::chrono::round<Duration>(left * stretch);
  }
  set_ends(pods, gang_end_);
}

void RunClock::join_gang(const cache::PodRecord& pod) {
  const cache::PodRecord* const record = &pod;
  start_pods({&record, 1}, /*resume=*/false);
  if (has_end_ahead()) set_ends({&record, 1}, progress_.is_halted() ? kNever : gang_end_);
}

void RunClock::end_with_gang(Pods pods) {
  if (has_end_ahead()) set_ends(pods, gang_end_);
}

void RunClock::set_halted(Pods pods, bool is_halted) {
  if (is_halted) {
    if (!progress_.is_halted()) progress_.halt(server_->now());
    hold(pods);
  } else if (progress_.is_halted()) {
    const Duration pause = progress_.resume(server_->now());
    if (gang_end_ != kNever) gang_end_ += pause;
    set_ends(pods, gang_end_);
  }
}

std::optional<double> RunClock::useful_fraction(Time now) const {
  if (now <= first_start_) return std::nullopt;
  return std::chrono::duration<double>(progress_.useful_time(now)) / (now - first_start_);
}

void RunClock::set_ends(Pods pods, Time end) {
  for (const cache::PodRecord* record : pods) kubelets_->set_end(record->pod.metadata.key(), end);
}

}  // namespace muster::sim
