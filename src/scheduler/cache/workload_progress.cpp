#include "scheduler/cache/workload_progress.h"

#include <algorithm>
#include <vector>

namespace muster::cache {

dialects::Phase phase_of(const WorkloadEntry& entry) {
  using dialects::Phase;
  if (!entry.is_group() && entry.owner_object()) return entry.owner_object()->phase;
  if (entry.gang_state && !entry.gang_state->children.empty()) return Phase::Pending;
  if (entry.pods.empty() || entry.has_live_pods() || awaits_replacements(entry))
    return Phase::Pending;
  // A bare group's pods become part of a past run only once the whole run has succeeded.
  if (!entry.owner->traits().is_pod_group &&
      std::ranges::all_of(entry.pods, [](const auto& item) { return item.second->is_of_past_run; }))
    return Phase::Succeeded;
  int succeeded = 0;
  int total = std::max(1, entry.owner->traits().min_successes);
  for (const auto& [id, record] : entry.pods) {
    succeeded += record->pod.completed() && !record->is_of_past_run ? 1 : 0;
    total = std::max(total, record->pod.membership->total);
  }
  for (const PodRecord& record : entry.deleted_pods) succeeded += record.pod.completed() ? 1 : 0;
  const GangState* gang_state = entry.gang_state.get();
  if (gang_state && gang_state->controller_phase &&
      (gang_state->is_controlled_by_job || succeeded < total))
    return *gang_state->controller_phase;
  return succeeded >= total ? Phase::Succeeded : Phase::Failed;
}

// Without a queue, all the Job's pods existed before the first was bound. In a queue they are
// created one by one, so only the Kueue Workload can tell that all have started.
bool is_running_sweep(const WorkloadEntry& entry) {
  const auto* job = entry.owner->as<dialects::Job>();
  if (!job || !job->is_sweep()) return false;
  bool runs = false;
  bool has_started = job->failed > 0 ||
                     (entry.kueue_workload ? entry.kueue_workload->has_started() : job->is_gang());
  for (const auto& [id, record] : entry.pods) {
    runs |= record->running();
    has_started |= record->pod.phase == dialects::Phase::Failed;
  }
  return runs && has_started;
}

bool is_retriable(const WorkloadEntry& entry) {
  return entry.is_group() && std::ranges::all_of(entry.pods, [](const auto& item) {
           const dialects::PodGroupMembership& membership = *item.second->pod.membership;
           return membership.is_retriable || membership.is_serving || item.second->is_of_past_run;
         });
}

bool awaits_replacements(const WorkloadEntry& entry) {
  return entry.recorded_admission() && !entry.pods.empty() &&
         entry.first_pod().membership->is_serving && !entry.kueue_workload->evicted();
}

// A group whose minimum has succeeded may have increments that still run.
bool has_lost_all_pods(const WorkloadEntry& entry) {
  if (!entry.is_group() || (entry.gang_state && !entry.gang_state->children.empty())) return false;
  if (awaits_replacements(entry)) return false;
  // A service's replica keeps its admission while its pods are replaced, unless they were
  // disrupted.
  const auto is_disrupted = [](const auto& item) { return item.second->pod.disrupted; };
  if (entry.owner->traits().is_service && !entry.pods.empty() &&
      std::ranges::none_of(entry.pods, is_disrupted))
    return false;
  // A watch may deliver the replacements together with the end of the old pods. So once the group
  // has run, only pods that have a node count.
  const bool has_run =
      entry.kueue_workload && entry.kueue_workload->has_started() && !entry.is_dispatched;
  return std::ranges::none_of(entry.pods, [&](const auto& item) {
    return has_run ? item.second->running() : item.second->pod.live();
  });
}

bool outgrows_kueue_workload(const WorkloadEntry& entry, const Workload& workload) {
  if (entry.gang_state && entry.gang_state->has_larger_revision) return true;
  if (!entry.kueue_workload || entry.owner->traits().has_templates || entry.waiting_pods == 0)
    return false;
  const std::vector<dialects::PodSetSpec>& sets = entry.kueue_workload->pod_sets;
  int64_t places = 0;
  for (const dialects::PodSetSpec& set : sets) places += set.count;
  for (const auto& [id, member] : entry.pods) {
    if (!member->pod.live() || !member->rank || (member->is_surplus && entry.gang_state)) continue;
    const Resources& asked = member->pod.spec.shape->requests;
    const auto covers = [&](const dialects::PodSetSpec& set) {
      return set.pods.shape->requests.covers(asked);
    };
    const bool is_covered =
        std::ranges::any_of(sets, covers) && member->pod.queue_request->error.empty();
    if (--places < 0 || (member->waiting() && !is_covered)) return true;
  }
  // A pod set that the admission does not name would have no flavor.
  bool is_named = true;
  if (const Admission* admission = entry.recorded_admission())
    workload.root.for_each_pod_set(
        [&](const Group& set) { is_named &= admission->find(set.name) != nullptr; });
  return !is_named;
}

const dialects::Condition* deactivation_of(const WorkloadEntry& entry) {
  const dialects::KueueWorkload* workload = entry.kueue_workload;
  const bool is_deactivated = workload && !workload->spec.active && workload->evicted();
  return is_deactivated ? workload->status.conditions.find("Evicted") : nullptr;
}

}  // namespace muster::cache
