#pragma once

#include <vector>

#include <absl/container/flat_hash_map.h>

#include "model/workload.h"

namespace muster::sim {

// What one workload has saved and lost. A run is that of one pod, or with no pod, of a whole gang.
class RunProgress {
 public:
  bool has(PodId pod) const { return running_.contains(pod); }
  // Returns how much of its run time it may skip, since a run that was lost had saved that. A run
  // takes `stretch` times as long as it would on the best nodes.
  Duration begin(PodId pod, double gpus, Time now, double stretch = 1);
  void lose(PodId pod, const Checkpoints& checkpoints, Time now);
  void forget(PodId pod) { running_.erase(pod); }

  // A gang makes no progress while one of its nodes is down.
  bool is_halted() const { return halted_ != kNever; }
  void halt(Time now) { halted_ = now; }
  // Returns how long it stood still.
  Duration resume(Time now);
  // The time in which the gang did work that was not lost.
  Duration useful_time(Time now) const;

  double lost_gpu_hours() const { return lost_gpu_hours_; }

 private:
  struct Run {
    Time since;
    double gpus;
    double stretch;
    Duration skipped;
  };

  std::vector<Duration>& saved_for(PodId pod) { return pod == PodId::None ? of_gang_ : of_pods_; }

  absl::flat_hash_map<PodId, Run> running_;
  std::vector<Duration> of_gang_;
  std::vector<Duration> of_pods_;
  double lost_gpu_hours_ = 0;
  Duration kept_{};  // of the gang's runs that were lost
  Time halted_ = kNever;
};

}  // namespace muster::sim
