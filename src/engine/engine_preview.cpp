// What would become of a workload that does not exist.
#include <algorithm>

#include <absl/cleanup/cleanup.h>

#include "engine/engine.h"
#include "engine/parts.h"

namespace muster::engine {

// It stands in line like any other for the length of the question, and is never served.
Preview Engine::preview(Workload workload, Time now, bool with_suggestions) {
  constexpr WorkloadId kGuest{UINT64_MAX};
  WorkloadInfo& work = parts_->workloads.all[kGuest];
  const absl::Cleanup leave = [&] {
    leave_queue(work);
    explanations_.clear();
    parts_->workloads.all.erase(kGuest);
  };
  work.id = kGuest;
  work.spec = std::move(workload);
  work.is_waiting = true;
  join_queue(kGuest, work, progress(work));

  const bool has_its_turn = work.queue_handle && !SchedulingQueue::blocked_by(*work.queue_handle);
  const std::optional<AdmissionPlan> plan =
      has_its_turn ? weigh(work, now, nullptr).plan : std::nullopt;
  Preview preview = plan ? preview_of(*plan, now) : Preview{};
  if (preview.starts_now) return preview;
  preview.refusal = explain(kGuest).value_or(Refusal{});
  if (with_suggestions) preview.suggestions = suggestions(kGuest, now);
  if (plan || !work.queue_handle) return preview;
  preview.estimate = forecast(parts_->scheduling_context, parts_->scheduling_queue,
                              parts_->reservations.all(), now)
                         .estimates[kGuest];
  if (!node_groups_.groups.empty()) add_purchases(kGuest, now, preview);
  return preview;
}

Preview Engine::preview_of(const AdmissionPlan& plan, Time now) const {
  Duration grace{};
  for (const PodId pod : plan.preemption.awaited)
    grace = std::max(grace, parts_->workloads.pods.at(pod).grace_period);
  Preview preview{plan.immediate, {StartEstimate::Basis::Preempting, now + grace}};
  for (const Assignment& assignment : plan.preemption.placement.assignments)
    preview.nodes.push_back(ledger_.node(assignment.node).name);
  for (const auto& [victim, cause] : plan.preemption.victims) preview.victims.push_back(victim);
  return preview;
}

// What the others need is in the supply already, so all that is bought now is for this one.
void Engine::add_purchases(WorkloadId id, Time now, Preview& preview) const {
  const ScaleUpInput scale_up_input{node_groups_, parts_->forest.topologies(), requests_};
  const ScaleUpPlan scale_up_plan =
      plan_scale_up(parts_->scheduling_context, parts_->scheduling_queue,
                    parts_->reservations.all(), scale_up_input, now);
  for (const ScaleUp& scale_up : scale_up_plan.scale_ups) {
    if (std::ranges::count(scale_up.workloads, id) > 0)
      preview.scale_ups.emplace_back(node_groups_.groups[scale_up.group].name, scale_up.nodes);
  }
  const auto scale_up_status = scale_up_plan.statuses.find(id);
  if (scale_up_status != scale_up_plan.statuses.end() &&
      scale_up_status->second.kind == ScaleUpStatus::Kind::Booting)
    preview.estimate = {StartEstimate::Basis::Booting,
                        std::max(now, scale_up_status->second.start)};
}

}  // namespace muster::engine
