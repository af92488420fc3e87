#include "engine/timeline/forecast.h"

#include <algorithm>
#include <queue>

namespace muster::engine {
namespace {

using Basis = Estimate::Basis;

constexpr int64_t kMostSteps = 300'000;
constexpr int64_t kStepsPerEstimate = 8;
// Work in any further line gets no estimate, so that the first lines get theirs.
constexpr size_t kMostFiles = 512;
// In a larger cluster, ends that are this part of their distance apart count as one, and backfill
// is not foreseen.
constexpr size_t kFewSlots = 512;
constexpr int kResolution = 16;

// Workloads of which none starts before the one in front of it.
using File = std::span<const Ticket>;

class Forecaster {
 public:
  Forecaster(const Scene& scene, std::span<const Reservation> reservations, Time now)
      : scene_(scene),
        now_(now),
        is_large_(scene.ledger.slots().size() > kFewSlots),
        ahead_(reservations.begin(), reservations.end()),
        sweep_(scene.ledger, scene.treasury, now) {
    for (const Reservation& reservation : reservations) {
      result_.estimates[reservation.id] = estimate_of(reservation);
    }
  }

  Forecast run(const std::vector<std::vector<Ticket>>& waiting) {
    std::vector<File> files(waiting.begin(), waiting.end());
    std::ranges::sort(files, [](File left, File right) { return left[0] < right[0]; });
    while (files.size() > kMostFiles) {
      give_up(files.back(), Basis::TooFar);
      files.pop_back();
    }
    Time time = now_;
    for (; time != kNever && !files.empty() && steps() < kMostSteps; time = next_moment()) {
      sweep_.go_to(time);
      begin_reservations();
      files = start_what_fits(files);
    }
    if (time == kNever) return conclude(files);
    for (const File file : files) give_up(file, Basis::TooFar);
    return conclude({});
  }

 private:
  int64_t steps() const { return steps_ + sweep_.steps(); }

  Time next_moment() const {
    Time time = sweep_.end_after(sweep_.time());
    if (is_large_ && time != kNever) time += (time - now_) / kResolution;
    for (const Reservation& reservation : ahead_) {
      if (reservation.kind != Reservation::Kind::OpenEnded)
        time = std::min(time, reservation.start);
    }
    return time;
  }

  void begin_reservations() {
    std::erase_if(ahead_, [&](const Reservation& reservation) {
      if (reservation.kind == Reservation::Kind::OpenEnded || reservation.start > sweep_.time())
        return false;
      sweep_.occupy(reservation.berths, reservation.charges, reservation.end);
      return true;
    });
  }

  // Returns what is left of the files.
  std::vector<File> start_what_fits(const std::vector<File>& files) {
    const auto later = [](File left, File right) { return right[0] < left[0]; };
    std::priority_queue turns(later, files);
    std::vector<File> left;
    const Time time = sweep_.time();
    const Shield shield(scene_.ledger, is_large_ ? overlapping({time, ahead_}, kNever) : Heeded{},
                        time);
    steps_ += shield.steps();
    while (!turns.empty()) {
      const File file = turns.top();
      turns.pop();
      if (steps() > kMostSteps || !try_to_start(*scene_.works.find(file[0].id))) {
        left.push_back(file);
      } else if (file.size() > 1) {
        turns.push(file.subspan(1));
      }
    }
    return left;
  }

  bool try_to_start(const Work& work) {
    const Time time = sweep_.time();
    if (const auto known = result_.estimates.find(work.id); known != result_.estimates.end()) {
      return known->second.start <= time;
    }
    const std::optional<Plan> plan = foresee(work, ahead_, Judge::Quota::Free);
    if (!plan) return false;
    result_.estimates[work.id] = {Basis::Forecast, time};
    sweep_.occupy(berths_of(plan->preemption.placement), plan->charges,
                  scene_.run_times.end_of(work.spec.timing, time, time));
    return true;
  }

  std::optional<Plan> foresee(const Work& work, std::span<const Reservation> ahead,
                              Judge::Quota quota) {
    Verdict verdict = Judge(scene_, work, {sweep_.time(), ahead}).foresee(quota);
    steps_ += kStepsPerEstimate + verdict.steps;
    return std::move(verdict.plan);
  }

  // All that is known to end has ended, and these still wait.
  Forecast conclude(const std::vector<File>& files) {
    if (!files.empty()) {
      Evacuation evacuation(scene_.ledger);
      evacuation.clear(evacuation.nodes());
      steps_ += evacuation.steps();
      for (const File file : files) {
        const Work& first = *scene_.works.find(file[0].id);
        const bool could_fit = foresee(first, {}, Judge::Quota::Potential).has_value();
        const auto others = std::ranges::find_if(file, [&](const Ticket& ticket) {
          return &scene_.works.find(ticket.id)->place->line() != &first.place->line();
        });
        give_up({file.begin(), others}, could_fit ? Basis::UnknownEnds : Basis::NeverFits);
        give_up({others, file.end()}, could_fit ? Basis::UnknownEnds : Basis::Behind);
      }
    }
    result_.steps = steps();
    return std::move(result_);
  }

  void give_up(File file, Basis basis) {
    for (const Ticket& ticket : file) result_.estimates.try_emplace(ticket.id, Estimate{basis});
    steps_ += std::ssize(file) / 4;
  }

  const Scene& scene_;
  Time now_;
  bool is_large_;
  std::vector<Reservation> ahead_;  // those that have not begun
  Sweep sweep_;
  Forecast result_;
  int64_t steps_ = 0;
};

}  // namespace

Forecast forecast(const Scene& scene, const Lobby& lobby, std::span<const Reservation> reservations,
                  Time now) {
  return Forecaster(scene, reservations, now).run(lobby.files());
}

}  // namespace muster::engine
