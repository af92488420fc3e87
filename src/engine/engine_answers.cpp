// What the engine says when it is asked.
#include <algorithm>

#include "engine/engine.h"
#include "engine/parts.h"

namespace muster::engine {

std::optional<Refusal> Engine::explain(WorkloadId id) {
  const WorkloadInfo* found = parts_->workloads.find(id);
  if (!found || !found->is_waiting) return std::nullopt;
  const WorkloadInfo& workload = *found;
  const Progress state = progress(workload);

  Refusal refusal;
  if (workload.later_step_refusal) {
    refusal = *workload.later_step_refusal;
  } else if (workload.preemption) {
    refusal.pods_to_leave = static_cast<int>(std::ranges::count_if(
        workload.preemption->awaited_pods, [&](PodId pod) { return is_placed(pod); }));
  } else if (const std::string* first = workload.queue_handle
                                            ? SchedulingQueue::blocked_by(*workload.queue_handle)
                                            : nullptr) {
    refusal = {.queue = workload.spec.queue_binding->queue, .behind = *first};
  } else if (workload.queue_handle) {
    bool has_peers = false;
    workload.spec.root.for_each_member([&](const Member& member) {
      has_peers |= InterPodFit::concerns(ledger_, *member.profile);
    });
    const void* asker = has_peers ? static_cast<const void*>(&workload)
                                  : &workload.queue_handle->equivalence_class();
    const auto [known, added] = explanations_.try_emplace(asker);
    if (added && weigh(workload, now_, &known->second).plan) known->second = {};
    refusal = known->second;
    if (const Reservation* own = parts_->reservations.find(id);
        own && own->kind != Reservation::Kind::ScaleUp)
      refusal.reserved_nodes = own->nodes();
  }
  if (const ScaleUpStatus* known = workload.queue_handle ? scale_up_status(id) : nullptr)
    refusal.scale_up = *known;
  if (const Blocker* cause = blocker(workload, state)) {
    refusal.blocker = *cause;
  } else if (workload.spec.timing.not_before > now_) {
    refusal.blocker = {Blocker::Kind::Dependent,
                       "waits a moment, in case what it depends on is submitted again"};
  } else if (!workload.queue_handle && workload.requeue_backoff && state.unplaced > 0 &&
             !workload.eviction) {
    refusal.blocker = workload.requeue_backoff->cause;
  }
  refusal.is_surge = workload.spec.is_surge && !refusal.blocker && !workload.preemption;
  if (is_breached(workload, state)) {
    refusal.partial_gang = {state.started - state.lost, state.members,
                            workload.eviction != nullptr};
  }
  return refusal.has_reason() ? std::optional(refusal) : std::nullopt;
}

std::pair<Time, StartKind> Engine::start_of(WorkloadId id) const {
  const WorkloadInfo* workload = parts_->workloads.find(id);
  return workload ? std::pair(workload->started_at, workload->start_kind)
                  : std::pair(kNever, StartKind::Immediate);
}

bool Engine::has_capacity_for(const PodShape& shape, const std::string& queue) {
  QuotaForest& quotas = parts_->quota_tracker.quotas();
  if (const QueueId id = quotas.find(queue); id != kNone) {
    Workload one;
    one.root.members = {
        {.profile = std::make_shared<PodProfile>(PodProfile{std::make_shared<PodShape>(shape)})}};
    if (!quotas.fits(FlavorOptions::of(one, id, quotas, settings_.charging).likely_charges(quotas)))
      return false;
  }
  const NodeFit fit(ledger_, shape);
  for (NodeId node = 0; node < ledger_.node_limit(); ++node) {
    if (ledger_.exists(node) && fit.fits(node)) return true;
  }
  return false;
}

const Workload* Engine::workload(WorkloadId id) const {
  const WorkloadInfo* workload = parts_->workloads.find(id);
  return workload ? &workload->spec : nullptr;
}

bool Engine::has_hold(WorkloadId id, int rank) const {
  const WorkloadInfo* workload = parts_->workloads.find(id);
  return workload && workload->holds.contains(rank);
}

const Admission* Engine::admission(WorkloadId id) const {
  const WorkloadInfo* workload = parts_->workloads.find(id);
  return workload ? workload->admission.get() : nullptr;
}

const Eviction* Engine::eviction(WorkloadId id) const {
  const WorkloadInfo* workload = parts_->workloads.find(id);
  return workload ? workload->eviction.get() : nullptr;
}

const Node* Engine::node_of(WorkloadId id, const Member& member) const {
  const NodeId node = parts_->workloads.node_of(*parts_->workloads.find(id), member);
  return node == kNone ? nullptr : &ledger_.node(node);
}

const Node* Engine::node_of(PodId pod) const {
  const Slot* slot = parts_->workloads.slot_of(pod);
  return slot ? &ledger_.node(slot->node) : nullptr;
}

const Topology* Engine::topology(const std::string& name) const {
  const TopologyTree* tree = parts_->forest.with_levels({}, name);
  return tree ? &tree->topology() : nullptr;
}

std::vector<Topology> Engine::topologies() const { return parts_->forest.topologies(); }

Time Engine::end_of(WorkloadId id) const { return parts_->workloads.find(id)->expected_end; }

std::span<const Reservation> Engine::reservations() const { return parts_->reservations.all(); }

bool Engine::is_placed(PodId pod) const { return parts_->workloads.slot_of(pod) != nullptr; }

DeviceAllocations Engine::devices_of(PodId pod) const {
  return is_placed(pod) ? parts_->workloads.slot_of(pod)->allocations : DeviceAllocations();
}

const QuotaForest& Engine::quotas() const { return parts_->quota_tracker.quotas(); }

const Topology& Engine::topology() const { return parts_->forest.with_levels({})->topology(); }

}  // namespace muster::engine
