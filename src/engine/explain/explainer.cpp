#include "engine/explain/explainer.h"

#include <algorithm>
#include <memory>
#include <utility>

#include <absl/cleanup/cleanup.h>

#include "engine/admission/feasibility.h"
#include "engine/explain/suggestions.h"
#include "engine/fit/inter_pod_fit.h"
#include "engine/fit/node_fit.h"
#include "engine/tracking/enqueue.h"
#include "engine/tracking/member_counts.h"

namespace muster::engine {

void Explainer::on_cycle(Time now) {
  cycle_time_ = now;
  refusals_.clear();
  is_forecast_stale_ = true;
}

std::optional<Refusal> Explainer::explain(WorkloadId id) {
  const WorkloadInfo* found = workloads_.find(id);
  if (!found || !found->is_waiting) return std::nullopt;
  const WorkloadInfo& workload = *found;
  const MemberCounts counts = count_members(context_, workload);
  Refusal refusal = refusal_of(workload);
  if (const ScaleUpStatus* status = workload.queue_handle ? scale_up_.status_of(id) : nullptr)
    refusal.scale_up = *status;
  if (const Blocker* blocker = blocker_of(context_, workload, counts)) {
    refusal.blocker = *blocker;
  } else if (workload.spec.timing.not_before > cycle_time_) {
    refusal.blocker = {Blocker::Kind::Dependent,
                       "waits a moment, in case what it depends on is submitted again"};
  } else if (!workload.queue_handle && workload.requeue_backoff && counts.unplaced > 0 &&
             !workload.is_evicting()) {
    refusal.blocker = workload.requeue_backoff->cause;
  }
  refusal.is_surge = workload.spec.is_surge && !refusal.blocker && !workload.awaits_victims();
  if (lacks_members(workload, counts))
    refusal.partial_gang = {counts.started - counts.lost, counts.members, workload.is_evicting()};
  return refusal.has_reason() ? std::optional(refusal) : std::nullopt;
}

// The part of an explanation that is about capacity, quota and the order of the queue.
Refusal Explainer::refusal_of(const WorkloadInfo& workload) {
  if (workload.later_step_refusal) return *workload.later_step_refusal;
  if (workload.awaits_victims()) {
    const auto is_there = [&](PodId pod) { return workloads_.slot_of(pod) != nullptr; };
    return {.pods_to_leave = static_cast<int>(
                std::ranges::count_if(workload.preemption->awaited_pods, is_there))};
  }
  if (!workload.queue_handle) return {};
  if (const std::string* first = workload.queue_handle->blocked_by())
    return {.queue = workload.spec.queue_binding->queue, .behind = *first};
  Refusal refusal = planning_refusal(workload);
  if (const Reservation* own = reservations_.find(workload.id);
      own && own->kind != Reservation::Kind::ScaleUp)
    refusal.reserved_nodes = own->nodes();
  return refusal;
}

// One answer serves a whole equivalence class, except that inter-pod terms go by labels, which the
// workloads of a class need not share.
const Refusal& Explainer::planning_refusal(const WorkloadInfo& workload) {
  bool has_terms = false;
  workload.spec.root.for_each_member([&](const Member& member) {
    has_terms |= InterPodFit::concerns(context_.ledger, *member.profile);
  });
  const void* key =
      has_terms ? static_cast<const void*>(&workload) : &workload.queue_handle->equivalence_class();
  const auto [known, added] = refusals_.try_emplace(key);
  if (added) known->second = planner_.explain(workload, cycle_time_);
  return known->second;
}

std::optional<StartEstimate> Explainer::estimate(WorkloadId id, Time now) {
  using Basis = StartEstimate::Basis;
  const WorkloadInfo* workload = workloads_.find(id);
  if (!workload || !workload->is_waiting) return std::nullopt;
  if (workload->awaits_victims())
    return StartEstimate{Basis::Preempting, std::max(now, workload->preemption->expected_start)};
  if (const ScaleUpStatus* status = scale_up_.status_of(id)) {
    if (status->kind == ScaleUpStatus::Kind::Booting)
      return StartEstimate{Basis::Booting, std::max(now, status->start)};
    if (status->kind == ScaleUpStatus::Kind::Requested) return StartEstimate{Basis::Requested};
  }
  if (const Reservation* reservation = reservations_.find(id)) return estimate_of(*reservation);
  if (!workload->is_queued_as_new()) return StartEstimate{Basis::NotReady};
  if (is_forecast_stale_ && forecast_rate_limiter_.next_available(now) <= now) {
    forecast_ = forecast(context_, queue_, reservations_.all(), now);
    forecast_rate_limiter_.spend(forecast_.steps, now);
    is_forecast_stale_ = false;
  }
  const auto known = forecast_.estimates.find(id);
  return known == forecast_.estimates.end() ? std::nullopt : std::optional(known->second);
}

Preview Explainer::preview(Workload spec, Time now, bool with_suggestions) {
  constexpr WorkloadId kPreviewId{UINT64_MAX};
  WorkloadInfo& workload = workloads_.find_or_add(kPreviewId).first;
  const absl::Cleanup remove = [&] {
    workload.leave_queue();
    refusals_.clear();
    workloads_.erase(workload);
  };
  workload.spec = std::move(spec);
  workload.is_waiting = true;
  enqueue_if_ready(context_, reservations_, queue_, workload, count_members(context_, workload));

  const bool is_pending = workload.phase() == WorkloadPhase::Pending;
  const bool has_its_turn = is_pending && !workload.queue_handle->blocked_by();
  const std::optional<AdmissionPlan> plan =
      has_its_turn ? planner_.plan(workload, now).plan : std::nullopt;
  Preview preview = plan ? preview_of(*plan, now) : Preview{};
  if (preview.starts_now) return preview;
  preview.refusal = explain(kPreviewId).value_or(Refusal{});
  if (with_suggestions) preview.suggestions = suggestions(kPreviewId, now);
  if (plan || !is_pending) return preview;
  preview.estimate = forecast(context_, queue_, reservations_.all(), now).estimates[kPreviewId];
  scale_up_.add_to_preview(kPreviewId, now, preview);
  return preview;
}

Preview Explainer::preview_of(const AdmissionPlan& plan, Time now) const {
  const Time start = now + workloads_.longest_grace_period(plan.preemption.awaited);
  Preview preview{plan.immediate, {StartEstimate::Basis::Preempting, start}};
  for (const Assignment& assignment : plan.preemption.placement.assignments)
    preview.nodes.push_back(context_.ledger.node(assignment.node).name);
  for (const auto& [victim, cause] : plan.preemption.victims) preview.victims.push_back(victim);
  return preview;
}

std::vector<Suggestion> Explainer::suggestions(WorkloadId id, Time now) const {
  const WorkloadInfo* workload = workloads_.find(id);
  if (!workload || workload->phase() != WorkloadPhase::Pending || !workload->is_queued_as_new() ||
      workload->queue_handle->blocked_by())
    return {};
  return suggest_changes(context_, topologies_, *workload, reservations_.window_for(id, now));
}

std::optional<Refusal> Explainer::permanent_refusal(WorkloadId id, Time now) const {
  const WorkloadInfo* workload = workloads_.find(id);
  if (!workload) return std::nullopt;
  if (workload->later_step_refusal) return *workload->later_step_refusal;
  if (!workload->awaits_first_placement) return std::nullopt;
  return refusal_on_empty_cluster(context_, *workload, now);
}

bool Explainer::has_capacity_for(const PodShape& shape, const std::string& queue) const {
  QuotaForest& quotas = context_.quota_tracker.quotas();
  if (const QueueId id = quotas.find(queue); id != kNone) {
    Workload one;
    one.root.members = {
        {.profile = std::make_shared<PodProfile>(PodProfile{std::make_shared<PodShape>(shape)})}};
    const FlavorOptions options = FlavorOptions::of(one, id, quotas, context_.settings.charging);
    if (!quotas.fits(options.likely_charges(quotas))) return false;
  }
  const Ledger& ledger = context_.ledger;
  const NodeFit fit(ledger, shape);
  for (NodeId node = 0; node < ledger.node_limit(); ++node) {
    if (ledger.exists(node) && fit.fits(node)) return true;
  }
  return false;
}

}  // namespace muster::engine
