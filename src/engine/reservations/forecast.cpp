#include "engine/reservations/forecast.h"

#include <algorithm>
#include <queue>

#include "engine/reservations/empty_nodes_view.h"

namespace muster::engine {
namespace {

using Basis = StartEstimate::Basis;

constexpr int64_t kMaxForecastSteps = 300'000;
constexpr int64_t kStepsPerEstimate = 8;
// Workloads in further sequences get no estimate, so that the budget suffices for the first ones.
constexpr size_t kMaxSequences = 512;
// In a cluster with more slots, ends that differ by less than 1/kResolution of their distance from
// now are merged, and backfill is not forecast.
constexpr size_t kFewSlots = 512;
constexpr int kResolution = 16;

// Workloads that can start only in this order.
using EntrySequence = std::span<const QueueEntry>;

// One run of `forecast`.
class Forecaster {
 public:
  Forecaster(const SchedulingContext& context, std::span<const Reservation> reservations, Time now)
      : context_(context),
        now_(now),
        is_large_(context.ledger.slots().size() > kFewSlots),
        ahead_(reservations.begin(), reservations.end()),
        future_(context.ledger, context.quota_tracker, now) {
    for (const Reservation& reservation : reservations) {
      result_.estimates[reservation.id] = estimate_of(reservation);
    }
  }

  Forecast run(const std::vector<std::vector<QueueEntry>>& waiting) {
    std::vector<EntrySequence> sequences(waiting.begin(), waiting.end());
    std::ranges::sort(sequences,
                      [](EntrySequence left, EntrySequence right) { return left[0] < right[0]; });
    while (sequences.size() > kMaxSequences) {
      give_up(sequences.back(), Basis::TooFar);
      sequences.pop_back();
    }
    Time time = now_;
    for (; time != kNever && !sequences.empty() && steps() < kMaxForecastSteps;
         time = next_moment()) {
      future_.go_to(time);
      begin_reservations();
      sequences = start_what_fits(sequences);
    }
    if (time == kNever) return conclude(sequences);
    for (const EntrySequence sequence : sequences) give_up(sequence, Basis::TooFar);
    return conclude({});
  }

 private:
  int64_t steps() const { return steps_ + future_.steps(); }

  Time next_moment() const {
    Time time = future_.end_after(future_.time());
    if (is_large_ && time != kNever) time += (time - now_) / kResolution;
    for (const Reservation& reservation : ahead_) {
      if (reservation.kind != Reservation::Kind::OpenEnded)
        time = std::min(time, reservation.start);
    }
    return time;
  }

  void begin_reservations() {
    std::erase_if(ahead_, [&](const Reservation& reservation) {
      if (reservation.kind == Reservation::Kind::OpenEnded || reservation.start > future_.time())
        return false;
      future_.occupy(reservation.slots, reservation.charges, reservation.end);
      return true;
    });
  }

  // Returns the rest of each sequence.
  std::vector<EntrySequence> start_what_fits(const std::vector<EntrySequence>& sequences) {
    const auto later = [](EntrySequence left, EntrySequence right) { return right[0] < left[0]; };
    std::priority_queue turns(later, sequences);
    std::vector<EntrySequence> left;
    const Time time = future_.time();
    const ReservationMask mask(
        context_.ledger, is_large_ ? overlapping({time, ahead_}, kNever) : ProtectedReservations{},
        time);
    steps_ += mask.steps();
    while (!turns.empty()) {
      const EntrySequence sequence = turns.top();
      turns.pop();
      if (steps() > kMaxForecastSteps || !try_to_start(*context_.workloads.find(sequence[0].id))) {
        left.push_back(sequence);
      } else if (sequence.size() > 1) {
        turns.push(sequence.subspan(1));
      }
    }
    return left;
  }

  bool try_to_start(const WorkloadInfo& workload) {
    const Time time = future_.time();
    if (const auto known = result_.estimates.find(workload.id); known != result_.estimates.end()) {
      return known->second.start <= time;
    }
    const std::optional<AdmissionPlan> plan = plan_at(workload, ahead_, QuotaMode::Free);
    if (!plan) return false;
    result_.estimates[workload.id] = {Basis::Forecast, time};
    future_.occupy(reserved_slots_of(plan->preemption.placement), plan->charges,
                   context_.run_times.end_of(workload.spec.timing, time, time));
    return true;
  }

  std::optional<AdmissionPlan> plan_at(const WorkloadInfo& workload,
                                       std::span<const Reservation> ahead, QuotaMode quota) {
    PlanResult result =
        AdmissionPlanner(context_, workload, {future_.time(), ahead}).plan_at(quota);
    steps_ += kStepsPerEstimate + result.steps;
    return std::move(result.plan);
  }

  // Explains the workloads that still wait after every known end has passed.
  Forecast conclude(const std::vector<EntrySequence>& sequences) {
    if (!sequences.empty()) {
      EmptyNodesView empty_nodes(context_.ledger);
      empty_nodes.clear(empty_nodes.nodes());
      steps_ += empty_nodes.steps();
      for (const EntrySequence sequence : sequences) {
        const WorkloadInfo& first = *context_.workloads.find(sequence[0].id);
        const bool could_fit = plan_at(first, {}, QuotaMode::Potential).has_value();
        const auto others = std::ranges::find_if(sequence, [&](const QueueEntry& entry) {
          return &context_.workloads.find(entry.id)->queue_handle->equivalence_class() !=
                 &first.queue_handle->equivalence_class();
        });
        give_up({sequence.begin(), others}, could_fit ? Basis::UnknownEnds : Basis::NeverFits);
        give_up({others, sequence.end()}, could_fit ? Basis::UnknownEnds : Basis::Behind);
      }
    }
    result_.steps = steps();
    return std::move(result_);
  }

  void give_up(EntrySequence sequence, Basis basis) {
    for (const QueueEntry& entry : sequence)
      result_.estimates.try_emplace(entry.id, StartEstimate{basis});
    steps_ += std::ssize(sequence) / 4;
  }

  const SchedulingContext& context_;
  Time now_;
  bool is_large_;
  std::vector<Reservation> ahead_;  // the reservations that have not begun
  FutureView future_;
  Forecast result_;
  int64_t steps_ = 0;
};

}  // namespace

Forecast forecast(const SchedulingContext& context, const SchedulingQueue& queue,
                  std::span<const Reservation> reservations, Time now) {
  return Forecaster(context, reservations, now).run(queue.ordered_sequences());
}

}  // namespace muster::engine
