#include "engine/tracking/workload_accounting.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

namespace muster::engine {
namespace {

const Charges kNoCharges;

// How many pods the Workload object still has quota for that are no longer members.
int64_t unreturned_pods(const PodSetAssignment& assignment, const Workload& spec, int64_t members) {
  const auto& returned = spec.queue_binding->reclaimable;
  if (!returned) return 0;
  const auto own = returned->find(assignment.pod_set);
  return assignment.pods - (own == returned->end() ? 0 : own->second) - members;
}

bool shares_devices(const Workload& spec, const std::string& pod_set_name) {
  bool shares = false;
  spec.root.for_each_pod_set([&](const Group& pod_set) {
    for (const SharedClaim& claim : pod_set.members[0].profile->shape->shared_claims)
      shares |= pod_set.name == pod_set_name && claim.charges != Resources{};
  });
  return shares;
}

// Members that have left give their quota back. A member that may come again keeps its quota until
// the Workload object has returned it, or it would take back what another workload has by then. A
// member that has moved to an increment is charged there.
int64_t pods_charged(const PodSetAssignment& assignment, WorkloadInfo& workload,
                     const WorkloadStore& workloads) {
  const int64_t members = workload.spec.root.size_of(assignment.pod_set).value_or(assignment.pods);
  // The last pod of a shared claim has all the claim's devices.
  if (members < assignment.pods && shares_devices(workload.spec, assignment.pod_set))
    return assignment.pods;
  int64_t unreturned = unreturned_pods(assignment, workload.spec, members);
  if (unreturned <= 0) return members;
  workload.has_unreturned_quota = true;
  for (const WorkloadId id : workloads.increments_of(workload.id)) {
    workloads.find(id)->spec.root.for_each_pod_set([&](const Group& pod_set) {
      if (pod_set.name != assignment.pod_set) return;
      for (const Member& member : pod_set.members) {
        if (const Slot* slot = workloads.slot_of(member.pod); slot && !slot->withdrawable())
          --unreturned;
      }
    });
  }
  return members + std::max<int64_t>(0, unreturned);
}

// Also sets `has_unreturned_quota`.
Charges admitted_charges(WorkloadInfo& workload, QueueId queue, const WorkloadStore& workloads,
                         QuotaForest& quotas) {
  workload.has_unreturned_quota = false;
  Charges sum;
  for (const PodSetAssignment& assignment : workload.admission->pod_sets) {
    const int64_t pods = pods_charged(assignment, workload, workloads);
    for (const auto& [resource, flavor] : assignment.flavors) {
      const Amount amount = assignment.usage_of(resource, pods);
      if (queue != kNone && amount > 0)
        add_to(sum, {quotas.charge_for(queue, flavor, resource, amount)});
    }
  }
  return sum;
}

// A queue tree that covers every resource of the cluster admits work even to a queue that has no
// quota for anything that the work requests.
bool has_no_quota(const QuotaForest& quotas, QueueId queue, const Charges& charges) {
  const auto is_stated = [&](Charge charge) { return quotas.is_within_nominal({charge.cell, 1}); };
  return quotas.divides_cluster(queue) && std::ranges::none_of(charges, is_stated);
}

PreemptionCandidate candidate_for(const WorkloadInfo& workload, QueueId queue,
                                  const QuotaForest& quotas) {
  const Workload& spec = workload.spec;
  const WorkloadSize size = size_of(spec);
  const Charges& charges =
      queue == kNone || !workload.quota_usage ? kNoCharges : workload.quota_usage->charges;
  return {
      .priority = spec.priority,
      .gang = spec.gang,
      .weight = size.weight,
      .checkpoints = spec.timing.checkpoints,
      .started_at = workload.has_started() ? workload.started_at : workload.preemption->decided_at,
      .id = workload.id,
      .queue = queue,
      .has_no_quota = queue != kNone && has_no_quota(quotas, queue, charges),
      .pod_priority = spec.pod_priority,
      .workload = &workload,
      .charges = &charges,
      .pods = size.pods,
      .thousandths = size.thousandths};
}

}  // namespace

void WorkloadAccounting::sync_quota(WorkloadInfo& workload) {
  if (!workload.spec.queue_binding && !workload.quota_usage) return;
  QuotaUsage wanted = usage_of(workload);
  if (!workload.quota_usage) {
    if (wanted == QuotaUsage{}) return;
    workload.quota_usage = std::make_unique<QuotaUsage>();
  }
  context_.quota_tracker.replace(*workload.quota_usage, std::move(wanted));
  sync_queue_nodes(workload);
}

QuotaUsage WorkloadAccounting::usage_of(WorkloadInfo& workload) const {
  const CopyOnWrite<QueueBinding>& binding = workload.spec.queue_binding;
  QuotaUsage usage;
  if (workload.admission) {
    QuotaForest& quotas = context_.quota_tracker.quotas();
    const QueueId queue = quotas.find(workload.admission->queue);
    usage = {.charges = admitted_charges(workload, queue, context_.workloads, quotas),
             .is_current = true,
             .is_after_preemption = !workload.is_evicting()};
    if (queue != kNone && quotas.queue(queue).by_past_usage) usage.account = binding->account;
  } else if (workload.preemption) {
    usage = {.charges = workload.preemption->charges, .is_after_preemption = true};
  }
  if (!usage.charges.empty()) usage.ends = workload.expected_end;
  if (usage.is_after_preemption && binding) {
    usage.usage_limits = binding->usage_limits;
    usage.resource_quotas = pending_resource_quota_use(
        workload.spec, [&](const Member& member) { return workload.holds.contains(member.rank); });
  }
  return usage;
}

void WorkloadAccounting::sync_queue_nodes(WorkloadInfo& workload) {
  QueueNodes::Use use;
  if (const QuotaUsage& usage = *workload.quota_usage;
      usage.is_after_preemption && !usage.charges.empty()) {
    context_.workloads.for_each_slot(workload, [&](SlotId id) {
      const Slot& slot = context_.ledger.slot(id);
      if (slot.shape().thousandths() > 0) use.nodes.push_back(slot.node);
    });
    const QuotaForest& quotas = context_.quota_tracker.quotas();
    use.cell = quotas.main_charge(usage.charges)->cell;
    use.queue = quotas.cell(use.cell).queue;
    use.is_endless = context_.run_times.is_endless(workload.spec.timing);
  }
  queue_nodes_.replace(workload.queue_nodes, std::move(use));
}

Time WorkloadAccounting::sync_candidate(WorkloadInfo& workload, bool had_started, Time now) {
  const Workload& spec = workload.spec;
  const std::string* queue_name = workload.admission ? &workload.admission->queue : nullptr;
  bool is_evictable = spec.evictable;
  Time protected_until = Time::min();
  switch (workload.phase()) {
    case WorkloadPhase::Blocked:
    case WorkloadPhase::Pending:
    case WorkloadPhase::Evicting:
      remove_candidate(workload);
      return kNever;
    case WorkloadPhase::Preempting:
      // It would lose no more than a restart, so no minimum run time protects it.
      if (spec.queue_binding) queue_name = &spec.queue_binding->queue;
      break;
    case WorkloadPhase::Admitted:
    case WorkloadPhase::Running:
    case WorkloadPhase::Repairing:
      protected_until = workload.started_at +
                        std::max(context_.settings.minimum_run_time, spec.timing.protection);
  }
  const QuotaForest& quotas = context_.quota_tracker.quotas();
  const QueueId queue = queue_name ? quotas.find(*queue_name) : kNone;
  is_evictable &= queue != kNone || !queue_name;
  if (!is_evictable || protected_until > now) {
    remove_candidate(workload);
    return is_evictable ? protected_until : kNever;
  }

  const PreemptionCandidate candidate = candidate_for(workload, queue, quotas);
  if (workload.candidate == candidate) return kNever;
  // Work that has just taken free capacity cannot be what kept anybody waiting, unless it borrows.
  if (!workload.candidate && (had_started || candidates_.may_be_borrower(candidate)))
    requeuer_.on_new_candidate(candidate.queue);
  remove_candidate(workload);
  candidates_.add(*(workload.candidate = candidate));
  return kNever;
}

void WorkloadAccounting::remove_candidate(WorkloadInfo& workload) {
  if (workload.candidate) candidates_.remove(*std::exchange(workload.candidate, std::nullopt));
}

void WorkloadAccounting::release_quota(WorkloadInfo& workload) {
  if (workload.quota_usage) context_.quota_tracker.replace(*workload.quota_usage, {});
}

void WorkloadAccounting::release(WorkloadInfo& workload) {
  remove_candidate(workload);
  queue_nodes_.replace(workload.queue_nodes, {});
  release_quota(workload);
}

void WorkloadAccounting::keep_quota_for_replacement(WorkloadInfo& workload) {
  const Workload& spec = workload.spec;
  if (spec.service == WorkloadId::None || !workload.admission || workload.is_evicting() ||
      !workload.quota_usage)
    return;
  remove_candidate(workload);
  queue_nodes_.replace(workload.queue_nodes, {});
  replacement_quota_.keep(spec.service, workload.quota_usage, spec.timing.grace_period);
}

}  // namespace muster::engine
