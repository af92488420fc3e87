#pragma once

#include <map>
#include <optional>
#include <vector>

#include "engine/admission/judge.h"
#include "engine/timeline/lapses.h"
#include "engine/timeline/sweep.h"

namespace muster::engine {

// Finds the earliest start of one workload after another, by asking the judge about the cluster as
// it will be at each end. It only answers, and leaves the scene as it was when it ends.
class Planner {
 public:
  using Ahead = std::span<const Reservation>;

  Planner(const Scene& scene, Time now);

  // On known ends alone. The last answer for this workload stands unless it no longer holds or can
  // be bettered, so that those behind it are not disturbed.
  std::optional<Reservation> on_known_ends(const Work& work, const Reservation* last, Ahead ahead);
  // Whether it needs work to end sooner than that must.
  bool rests_on_guesses(const Reservation& reservation);
  // On the nodes that have the least work of unknown length to lose. It keeps those of the last
  // answer unless others have less, and counts neither on services nor on the `outlasting` to end.
  std::optional<Reservation> open_ended(const Work& work, const Reservation* last, Ahead ahead,
                                        const PodSet& outlasting);
  // Of these workloads, the ones that would not fit even if all work were to end.
  std::vector<const Work*> hopeless(std::span<const Work* const> works, Ahead ahead);
  // Of these guests, the ones that are in the way at `time`.
  std::vector<WorkloadId> in_the_way(std::span<const WorkloadId> guests, Time time, Ahead all);

  int64_t steps() const { return steps_ + sweep_.steps(); }

 private:
  Verdict foresee(const Work& work, Ahead ahead, Judge::Quota quota = Judge::Quota::Free);
  Reservation reserve(const Work& work, const Plan& plan) const;
  std::optional<Plan> earliest(const Work& work, Ahead ahead, Time before, bool is_new);
  bool still_holds(const Work& work, const Reservation& last, Ahead ahead);
  bool has_room(const Reservation& last, const Heeded& heeded, Time start);
  bool is_guessed(const Slot& slot) const;
  PodSet list_staying(const Work& work, const PodSet& outlasting);
  std::optional<Plan> with_quota_returned(const Work& work, Ahead ahead, const PodSet& staying);
  void spare_guests(const Work& work, Ahead ahead, Plan& plan);
  std::vector<Time> moments(Ahead ahead, Time before);
  void go_past_all_ends(Ahead ahead);

  const Scene& scene_;
  Time now_;
  std::map<SlotId, Berth> guests_;  // which the sweep has taken off their nodes
  std::vector<Time> ends_;          // of all that runs, ascending and each once
  Sweep sweep_;
  int64_t steps_ = 0;
};

}  // namespace muster::engine
