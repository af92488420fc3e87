#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/pod.h"
#include "model/workload.h"
#include "scheduler/cache/telemetry/telemetry_policies.h"

namespace muster::cache {

// What has changed since the previous flush. Anything that is listed may no longer exist.
struct CacheChanges {
  std::vector<PodId> pods = {};             // only those in a workload; one may be listed twice
  std::vector<PodId> vgpu_pods = {};        // any pod that has, or had, vGPUs left to allocate
  std::vector<WorkloadId> workloads = {};   // those that were built again
  std::vector<WorkloadId> touched = {};     // `workloads`, and the workloads of `pods`; sorted
  std::vector<WorkloadId> pod_groups = {};  // those whose object or pods have changed
  std::set<std::string> histories = {};     // the namespaces whose history should be saved
  std::vector<std::string> claims = {};     // allocated ResourceClaims whose object or pods changed
  std::set<std::string> node_readiness = {};         // nodes that became ready or not ready
  std::vector<std::string> nodes_to_set_aside = {};  // nodes on which healthy pods keep failing
  TelemetryPolicies::Changes telemetry = {};
  std::vector<std::string> cron_jobs = {};  // keys into ControllerObjects::cron_jobs
  bool controller_objects = false;          // other than cron jobs, placeholders and the brake
  bool placeholders = false;
  bool queue_sources = false;  // a queue tree other than Kueue's
};

}  // namespace muster::cache
