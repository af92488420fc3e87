#pragma once

#include <optional>
#include <span>
#include <string>

#include "scheduler/cache/cache_view.h"
#include "sim/api_server/fake_api_server.h"
#include "sim/fakes/kubelets.h"
#include "sim/run_progress.h"

namespace muster::sim {

// Decides when the pods of one simulated workload end, and tells the kubelets.
//
// A kubelet ends a pod after the pod's own run time. That is wrong for a gang, whose time begins
// when the gang is whole and stands still while a member is down, and for work that resumes from a
// checkpoint.
class RunClock {
 public:
  using Pods = std::span<const cache::PodRecord* const>;

  RunClock(const FakeApiServer& server, FakeKubelets& kubelets, const cache::CacheView& cache)
      : server_(&server), kubelets_(&kubelets), cache_(&cache) {}

  // For a workload that is submitted again. It keeps its saved progress if it `resumes`.
  void reset(bool resumes);
  void set_checkpoints(const Checkpoints& checkpoints) { checkpoints_ = checkpoints; }

  // Starts a run of its own for each pod that has none. If they `resume`, the pods skip what lost
  // runs had saved.
  void start_pods(Pods pods, bool resume);
  // Drops a pod's own run, with no loss.
  void forget_pod(PodId pod) { progress_.forget(pod); }
  void lose_pod(PodId pod) { progress_.lose(pod, checkpoints_, server_->now()); }

  // Starts one run for all the pods. It lasts `stretch` times the longest run time that the owner
  // or any pod states, less what was saved.
  void start_gang(const std::string& owner_uid, Pods pods, double stretch);
  // Makes a pod that has just joined the running gang end with the gang.
  void join_gang(const cache::PodRecord& pod);
  // Gives all the pods the gang's end, if that is known and still ahead.
  void end_with_gang(Pods pods);
  // Keeps the pods of a gang that is not whole from ending.
  void hold(Pods pods) { set_ends(pods, kNever); }
  // A halt postpones the gang's end by as long as it lasts.
  void set_halted(Pods pods, bool is_halted);
  void lose_gang() { lose_pod(PodId::None); }

  double lost_gpu_hours() const { return progress_.lost_gpu_hours(); }
  // Of the time since a gang of several pods first started, the fraction that was not lost.
  std::optional<double> useful_fraction(Time now) const;

 private:
  bool has_end_ahead() const { return gang_end_ != kNever && gang_end_ > server_->now(); }
  void set_ends(Pods pods, Time end);

  const FakeApiServer* server_;
  FakeKubelets* kubelets_;
  const cache::CacheView* cache_;
  RunProgress progress_;
  Checkpoints checkpoints_;
  Time gang_end_ = kNever;
  Time first_start_ = kNever;
};

}  // namespace muster::sim
