#include "scheduler/controllers/workload_status_editor.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "scheduler/controllers/workload_draft.h"

namespace muster::controllers {

void WorkloadStatusEditor::reactivate() {
  set_condition("Requeued", true, "Reactivated", "was reactivated");
  write_.status.retries = 0;
  write_.status.past_run_time = {};
}

void WorkloadStatusEditor::end_backoff() {
  write_.status.requeue_at.reset();
  set_condition("Requeued", true, "BackoffFinished", "has waited out its backoff");
}

void WorkloadStatusEditor::reserve_quota(
    Admission admission, std::map<std::string, dialects::TopologyAssignment> topology,
    const std::vector<dialects::AdmissionCheckRule>& rules) {
  // Kueue's schema requires an assignment for every pod set, also for those of other steps.
  for (const dialects::PodSetSpec& set : stored_.pod_sets) {
    if (!admission.find(set.name)) admission.pod_sets.push_back({set.name});
  }
  set_condition("QuotaReserved", true, "QuotaReserved",
                "has quota in the ClusterQueue " + admission.queue);
  for (const char* type : {"Evicted", "Preempted"}) {
    if (stored_.status.conditions.is_true(type))
      set_condition(type, false, "QuotaReserved", "has quota again");
  }
  write_.status.checks.clear();
  for (const dialects::AdmissionCheckRule& rule : rules) {
    if (applies(rule, admission))
      write_.status.checks.push_back({.name = rule.check, .since = now_});
  }
  write_.sets_checks = write_.status.checks != stored_.status.checks;
  write_.status.admission = std::move(admission);
  write_.sets_admission = true;
  write_.topology_assignments = std::move(topology);
}

void WorkloadStatusEditor::admit_if_checked(const dialects::KueueQueues& queues) {
  using enum dialects::AdmissionCheckState::State;
  std::vector<dialects::AdmissionCheckState>& checks = write_.status.checks;
  // The engine admits a workload only with its nodes, so a provisioning check has nothing to wait
  // for.
  for (dialects::AdmissionCheckState& check : checks) {
    if (check.state != Pending || !queues.provisioning_config_of(check.name)) continue;
    check = {check.name, Ready, "has its nodes", now_};
    write_.sets_checks = true;
  }
  const auto open =
      std::ranges::find_if(checks, [](const auto& check) { return check.state != Ready; });
  if (open != checks.end()) {
    set_condition("Admitted", false, "UnsatisfiedAdmissionChecks",
                  "waits for the admission check " + open->name);
  } else {
    set_condition("Admitted", true, "Admitted", "is admitted");
    set_condition("PodsReady", false, "WaitForStart", "waits for its pods to become ready");
  }
}

void WorkloadStatusEditor::set_pods_ready(bool are_ready) {
  const bool has_started = stored_.has_started();
  if (are_ready && !stored_.status.conditions.is_true("PodsReady"))
    set_condition("PodsReady", true, has_started ? "Recovered" : "Started",
                  "has all its pods ready");
  if (!are_ready && has_started)
    set_condition("PodsReady", false, "WaitForRecovery", "has pods that are not ready");
}

void WorkloadStatusEditor::set_started_in_worker() {
  set_condition("PodsReady", true, "Started", "has its pods in another cluster");
}

void WorkloadStatusEditor::set_reclaimable(const std::string& pod_set, int pods) {
  write_.status.reclaimable[pod_set] = pods;
}

void WorkloadStatusEditor::evict(const EvictionReason& eviction) {
  if (eviction.uses_retry) ++write_.status.retries;
  if (eviction.requeue_at) write_.status.requeue_at = eviction.requeue_at;
  if (eviction.preempted) set_condition("Preempted", true, eviction.preempted, eviction.message);
  set_condition("Evicted", true, eviction.reason, eviction.message);
  ++write_.status.evictions[eviction.reason];
  // The spec takes a second write. This reason records the intent, so that it survives a restart.
  const bool must_deactivate =
      std::string_view(eviction.reason) == "Deactivated" && stored_.spec.active;
  set_condition("Requeued", false, must_deactivate ? "DeactivationTarget" : eviction.reason,
                eviction.message);
}

void WorkloadStatusEditor::finish_eviction() {
  const dialects::Condition& evicted = *stored_.status.conditions.find("Evicted");
  release_quota(evicted.since, evicted.message);
  const bool is_requeued = !write_.status.requeue_at && evicted.reason != "Deactivated";
  set_condition("Requeued", is_requeued, evicted.reason, evicted.message);
}

void WorkloadStatusEditor::release_quota(Time end_of_run, const std::string& cause) {
  dialects::WorkloadStatus& status = write_.status;
  if (stored_.admitted()) {
    status.past_run_time +=
        std::max(Duration::zero(), end_of_run - status.conditions.find("Admitted")->since);
  }
  status.admission.reset();
  status.reclaimable.clear();
  write_.sets_admission = true;
  write_.sets_checks = !status.checks.empty();
  for (dialects::AdmissionCheckState& check : status.checks)
    check = {.name = check.name, .since = now_};
  set_condition("QuotaReserved", false, "PendingEvaluation", cause);
  set_condition("Admitted", false, "NoReservation", "has no quota");
  set_condition("PodsReady", false, "WaitForStart", "has no pods");
}

void WorkloadStatusEditor::finish(bool succeeded) {
  set_condition("Finished", true, succeeded ? "Succeeded" : "Failed",
                succeeded ? "has succeeded" : "has failed");
}

std::optional<dialects::SetWorkloadStatus> WorkloadStatusEditor::take_write() {
  if (write_.status == stored_.status) return std::nullopt;
  return std::move(write_);
}

void WorkloadStatusEditor::set_condition(std::string type, bool is_true, std::string reason,
                                         std::string message) {
  if (is_true && !write_.status.conditions.is_true(type))
    write_.conditions_made_true.push_back(type);
  write_.status.conditions.set(
      {std::move(type), is_true, std::move(reason), std::move(message), now_});
}

}  // namespace muster::controllers
