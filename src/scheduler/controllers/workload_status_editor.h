#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dialects/kueue/queues.h"
#include "dialects/kueue/writes.h"
#include "scheduler/controllers/eviction_rules.h"

namespace muster::controllers {

// Collects edits to the status of one Kueue Workload into one write. Each method is a transition of
// the Workload's lifecycle, and sets the conditions that Kueue sets for it.
class WorkloadStatusEditor {
 public:
  // `stored` must outlive the editor.
  WorkloadStatusEditor(const dialects::KueueWorkload& stored, Time now)
      : stored_(stored), now_(now), write_{stored.metadata, stored.status} {}

  // Resets the retries and the run time of a deactivated workload that is active again.
  void reactivate();
  void end_backoff();
  // Records the engine's admission, and starts the checks among `rules` that apply to its flavors.
  void reserve_quota(Admission admission,
                     std::map<std::string, dialects::TopologyAssignment> topology,
                     const std::vector<dialects::AdmissionCheckRule>& rules);
  // Sets Admitted if all admission checks are ready, and otherwise names the first that is not.
  void admit_if_checked(const dialects::KueueQueues& queues);
  void set_pods_ready(bool are_ready);
  void set_started_in_worker();
  // Reports that this many of the pod set's pods have finished, and need no quota.
  void set_reclaimable(const std::string& pod_set, int pods);
  // Starts an eviction. The workload keeps its quota until its pods are gone.
  void evict(const EvictionReason& eviction);
  // Ends an eviction: releases the quota, and requeues the workload unless it must wait.
  void finish_eviction();
  void release_quota(Time end_of_run, const std::string& cause);
  void finish(bool succeeded);

  // The write for all edits. Nothing if they left the status as it is stored.
  std::optional<dialects::SetWorkloadStatus> take_write();

 private:
  void set_condition(std::string type, bool is_true, std::string reason, std::string message);

  const dialects::KueueWorkload& stored_;
  Time now_;
  dialects::SetWorkloadStatus write_;
};

}  // namespace muster::controllers
