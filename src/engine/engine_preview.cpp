// What would become of a workload that does not exist.
#include <algorithm>

#include <absl/cleanup/cleanup.h>

#include "engine/engine.h"
#include "engine/parts.h"

namespace muster::engine {

// It stands in line like any other for the length of the question, and is never served.
Preview Engine::preview(Workload workload, Time now, bool with_remedies) {
  constexpr WorkloadId kGuest{UINT64_MAX};
  Work& work = parts_->works.all[kGuest];
  const absl::Cleanup leave = [&] {
    leave_queue(work);
    explanations_.clear();
    parts_->works.all.erase(kGuest);
  };
  work.id = kGuest;
  work.spec = std::move(workload);
  work.waiting = true;
  join_queue(kGuest, work, progress(work));

  const bool has_its_turn = work.place && !Lobby::blocked_by(*work.place);
  const std::optional<Plan> plan = has_its_turn ? weigh(work, now, nullptr).plan : std::nullopt;
  Preview preview = plan ? preview_of(*plan, now) : Preview{};
  if (preview.starts_now) return preview;
  preview.refusal = explain(kGuest).value_or(Refusal{});
  if (with_remedies) preview.remedies = remedies(kGuest, now);
  if (plan || !work.place) return preview;
  preview.estimate = forecast(parts_->scene, parts_->lobby, parts_->timeline.reservations(), now)
                         .estimates[kGuest];
  if (!supply_.groups.empty()) add_purchases(kGuest, now, preview);
  return preview;
}

Preview Engine::preview_of(const Plan& plan, Time now) const {
  Duration grace{};
  for (const PodId pod : plan.preemption.awaited)
    grace = std::max(grace, parts_->works.pods.at(pod).grace_period);
  Preview preview{plan.immediate, {Estimate::Basis::Clearing, now + grace}};
  for (const Assignment& assignment : plan.preemption.placement.assignments)
    preview.nodes.push_back(ledger_.node(assignment.node).name);
  for (const auto& [victim, cause] : plan.preemption.victims) preview.victims.push_back(victim);
  return preview;
}

// What the others need is in the supply already, so all that is bought now is for this one.
void Engine::add_purchases(WorkloadId id, Time now, Preview& preview) const {
  const Market market{supply_, parts_->forest.topologies(), requests_};
  const Shopping shopping =
      shop(parts_->scene, parts_->lobby, parts_->timeline.reservations(), market, now);
  for (const Purchase& purchase : shopping.purchases) {
    if (std::ranges::count(purchase.workloads, id) > 0)
      preview.purchases.emplace_back(supply_.groups[purchase.group].name, purchase.nodes);
  }
  const auto prospect = shopping.prospects.find(id);
  if (prospect != shopping.prospects.end() && prospect->second.kind == Prospect::Kind::Booting)
    preview.estimate = {Estimate::Basis::Booting, std::max(now, prospect->second.start)};
}

}  // namespace muster::engine
