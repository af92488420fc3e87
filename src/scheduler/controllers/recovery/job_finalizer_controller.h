#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/work_queue.h"

namespace muster::controllers::recovery {

// Whether the pod's Job would count its loss as a failure without having asked to.
bool would_cost_retry(const dialects::Pod& pod, const cache::CacheView& cache);

// The write that deletes one pod for its owner to replace, without costing a Job a retry.
Write evict_for_replacement(const cache::PodRecord& record, std::string_view reason,
                            std::string message, const cache::CacheView& cache);

// Keeps a disruption from costing a Job a retry, a backoff, or an index that only seems complete.
//
// The Job controller counts a pod only while the pod has its tracking finalizer, and removes that
// finalizer from the pods that it deletes itself. This controller does the same for pods that
// others disrupt, within the second that the Job controller waits before it syncs a change. A
// podFailurePolicy would do less: it keeps the backoff, and makes the Job wait for a pod on a dead
// node.
class JobFinalizerController final : public Controller {
 public:
  explicit JobFinalizerController(const cache::CacheView& cache) : cache_(cache) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override { return queue_.next_deadline(); }

 private:
  // How many of one Job's pods have been disrupted within an hour.
  struct DisruptionCount {
    Time since;
    int64_t pods = 0;
  };

  void on_node_reboot(const cache::PodRecord& lost, Time now);
  bool take_free_disruption(const dialects::Job& job, Time now);
  bool should_untrack(const cache::PodRecord& record) const;
  bool should_delete(const cache::PodRecord& record) const;

  const cache::CacheView& cache_;
  WorkQueue<PodId> queue_;
  std::set<PodId> rebooted_;  // killed by a reboot, but still shown as running
  std::map<std::string, DisruptionCount> disruptions_;  // by the Job's UID
};

}  // namespace muster::controllers::recovery
