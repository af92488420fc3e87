// What would become of a workload that does not exist.
#include <absl/cleanup/cleanup.h>

#include "engine/engine.h"

namespace muster::engine {

// It stands in line like any other for the length of the question, and is never served.
Preview Engine::preview(Workload workload, Time now) {
  constexpr WorkloadId kGuest{UINT64_MAX};
  Work& work = works_.all[kGuest];
  const absl::Cleanup leave = [&] {
    leave_queue(work);
    explanations_.clear();
    works_.all.erase(kGuest);
  };
  work.id = kGuest;
  work.spec = std::move(workload);
  work.waiting = true;
  join_queue(kGuest, work, progress(work));

  const bool has_its_turn = work.place && !Lobby::blocked_by(*work.place);
  const std::optional<Plan> plan = has_its_turn ? weigh(work, now, nullptr).plan : std::nullopt;
  if (plan && plan->immediate) return {.starts_now = true};
  Preview preview{.refusal = explain(kGuest).value_or(Refusal{})};
  if (plan) {
    Duration grace{};
    for (const PodId pod : plan->preemption.awaited)
      grace = std::max(grace, works_.pods.at(pod).grace_period);
    preview.estimate = {Estimate::Basis::Clearing, now + grace};
  } else if (work.place) {
    preview.estimate = forecast(scene_, lobby_, timeline_.reservations(), now).estimates[kGuest];
  }
  return preview;
}

}  // namespace muster::engine
