#include "scheduler/status/wait_status.h"

#include <utility>

#include <fmt/format.h>

#include "dialects/kueue/recorded_eviction.h"
#include "scheduler/cache/health/pod_issues.h"
#include "scheduler/status/messages.h"

namespace muster::status {
namespace {

WaitStatus refused_status(const engine::Refusal& refusal, const cache::WorkloadEntry& entry,
                          const std::string& pod_issue) {
  WaitStatus wait = wait_status(refusal);
  // The blocker of a deactivated or backing-off workload quotes its Evicted condition.
  if (refusal.blocker && entry.kueue_workload) {
    if (std::string name = dialects::recorded_preemptor(*entry.kueue_workload); !name.empty())
      wait.mentioned_workloads.push_back(std::move(name));
  }
  // A stuck pod is both the workload's blocker and its pods' issue.
  if (!pod_issue.empty() && !(entry.is_stuck && refusal.blocker)) wait.message += "; " + pod_issue;
  return wait;
}

// What a Workload that has quota still waits for; empty if nothing.
std::string admission_step(const cache::WorkloadEntry& entry, const cache::CacheView& cache) {
  const dialects::KueueWorkload* workload = entry.kueue_workload;
  if (!workload || !workload->status.admission) return {};
  if (workload->evicted()) return "was evicted, and waits for its pods to leave";
  const dialects::AdmissionCheckState* dispatch = cache.queues().dispatch_check(*workload);
  if (dispatch && !dispatch->message.empty()) return dispatch->message;
  const dialects::Condition* admitted = workload->status.conditions.find("Admitted");
  return admitted && !admitted->is_true ? admitted->message : "";
}

bool has_prebind_work(const cache::PodRecord& record) {
  return record.device_refs || !record.pod.spec.common->claims.empty();
}

std::optional<WaitStatus> waiting_pod_status(const cache::WorkloadEntry& entry,
                                             const engine::Engine& engine) {
  if (entry.waiting_pods == 0) return std::nullopt;
  for (const auto& [id, record] : entry.pods) {
    if (!record->waiting()) continue;
    if (record->blocker) {
      return WaitStatus{
          classify(*record->blocker),
          fmt::format("pod {}: {}", record->pod.metadata.name, record->blocker->message)};
    }
    if (engine.is_placed(id) && has_prebind_work(*record))
      return WaitStatus{.message =
                            "has its nodes, and waits for its devices or volumes to be ready"};
  }
  return std::nullopt;
}

}  // namespace

WaitStatus wait_status(const engine::Refusal& refusal) {
  return {classify(refusal), describe(refusal), mentioned_workloads(refusal)};
}

std::optional<WaitStatus> wait_status(const cache::WorkloadEntry& entry, engine::Engine& engine,
                                      const cache::CacheView& cache) {
  std::string pod_issue = cache::describe_pod_issue(entry, cache.node_health());
  if (const std::optional<engine::Refusal> refusal = engine.explain(entry.id))
    return refused_status(*refusal, entry, pod_issue);
  if (!pod_issue.empty()) return WaitStatus{.message = std::move(pod_issue)};
  if (std::string step = admission_step(entry, cache); !step.empty())
    return WaitStatus{.message = std::move(step)};
  return waiting_pod_status(entry, engine);
}

}  // namespace muster::status
