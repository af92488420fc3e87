#pragma once

#include <vector>

#include <absl/container/flat_hash_map.h>

#include "model/workload.h"

namespace muster::sim {

// The progress that one workload has saved in checkpoints, and the work that it has lost. A run
// belongs to one pod, or with PodId::None to the whole gang.
class RunProgress {
 public:
  bool has(PodId pod) const { return running_.contains(pod); }
  // Starts a run, which takes `stretch` times as long as on the best nodes. Returns how much run
  // time is skipped because an earlier run saved it.
  Duration begin(PodId pod, double gpus, Time now, double stretch = 1);
  // Ends a run early. Its work since the last checkpoint is lost.
  void lose(PodId pod, const Checkpoints& checkpoints, Time now);
  void forget(PodId pod) { running_.erase(pod); }

  // A gang makes no progress while one of its nodes is down.
  bool is_halted() const { return halted_ != kNever; }
  void halt(Time now) { halted_ = now; }
  // Ends a halt, and returns how long it lasted.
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
  Duration kept_{};  // the useful time of the gang's earlier runs
  Time halted_ = kNever;
};

}  // namespace muster::sim
