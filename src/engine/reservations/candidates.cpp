#include "engine/reservations/candidates.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace muster::engine {
namespace {

constexpr int64_t kStepsPerClass = 2;
constexpr size_t kMaxReservationCandidates = 1024;
// The most urgent entry of a class is nearly always among its oldest or its shortest, so only this
// many of each are read.
constexpr int kMaxEntriesRead = 16;

// A candidate for a reservation. The best compares lowest.
struct RankedEntry {
  size_t turn = 0;
  double urgency = 0;
  const QueueEntry* entry = nullptr;
  Time overdue_since = kNever;

  bool operator<(const RankedEntry& other) const {
    return std::tie(other.entry->priority, overdue_since, turn, other.urgency, *entry) <
           std::tie(entry->priority, other.overdue_since, other.turn, urgency, *other.entry);
  }
};

std::optional<RankedEntry> most_urgent(const EquivalenceClass& equivalence_class, int reads,
                                       const CandidateFilter& filter, int64_t& steps) {
  std::optional<RankedEntry> best;
  const double size = std::pow(equivalence_class.pods, 1.5);
  const auto read = [&](const auto& entries, int most) {
    for (const QueueEntry& entry : entries | std::views::take(most)) {
      ++steps;
      const double waited =
          std::chrono::duration<double>(filter.now - entry.created) / entry.requested_time;
      const RankedEntry one{0, waited * size, &entry, entry.due <= filter.now ? entry.due : kNever};
      if ((!best || one < *best) && filter.accepts_entry(equivalence_class, entry)) best = one;
    }
  };
  read(equivalence_class.entries, reads);
  read(equivalence_class.time_limited, reads - 1);
  return best;
}

std::vector<RankedEntry> candidates_in(const ClassQueue& classes, bool strict,
                                       const CandidateFilter& filter, int64_t& steps) {
  std::vector<RankedEntry> found;
  size_t holders = 0;
  size_t read = 0;
  classes.for_each_inadmissible([&](const EquivalenceClass& equivalence_class) {
    steps += kStepsPerClass;
    if (!equivalence_class.head().is_new || ++read > Throttler::kMaxUnthrottledClasses)
      return false;
    if (equivalence_class.head().is_increment) return true;
    if (equivalence_class.priority <= filter.priority_threshold ||
        (strict && &equivalence_class != classes.first_gang()))
      return false;
    if (filter.has_reservation(equivalence_class.head().id)) {
      ++holders;
    } else if (filter.accepts_class(equivalence_class)) {
      if (const auto one =
              most_urgent(equivalence_class, strict ? 1 : kMaxEntriesRead, filter, steps))
        found.push_back(*one);
    }
    return true;
  });
  std::ranges::sort(found, std::less());
  for (RankedEntry& one : found) one.turn = holders++;
  return found;
}

}  // namespace

std::vector<WorkloadId> reservation_candidates(const SchedulingQueue& queue,
                                               const CandidateFilter& filter, int64_t& steps) {
  std::vector<std::vector<RankedEntry>> per_queue;
  queue.for_each_queue([&](const ClassQueue& classes, bool strict) {
    std::vector<RankedEntry> found = candidates_in(classes, strict, filter, steps);
    if (!found.empty()) per_queue.push_back(std::move(found));
  });

  std::vector<RankedEntry> all;
  for (const std::vector<RankedEntry>& sub_queue : per_queue) {
    const size_t count =
        std::min(sub_queue.size(), 1 + kMaxReservationCandidates / per_queue.size());
    std::ranges::copy(std::span(sub_queue).first(count), std::back_inserter(all));
  }
  std::ranges::sort(all, std::less());
  std::vector<WorkloadId> ids;
  ids.reserve(all.size());
  for (const RankedEntry& one : all) ids.push_back(one.entry->id);
  return ids;
}

}  // namespace muster::engine
