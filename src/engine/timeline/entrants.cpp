#include "engine/timeline/entrants.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace muster::engine {
namespace {

constexpr size_t kMostNewcomers = 1024;
// The most urgent in a line is among its oldest or its shortest, near enough.
constexpr int kMostRead = 16;

struct Newcomer {
  size_t turn = 0;
  double urgency = 0;
  const Ticket* ticket = nullptr;
  Time overdue_since = kNever;

  bool operator<(const Newcomer& other) const {
    return std::tie(other.ticket->priority, overdue_since, turn, other.urgency, *ticket) <
           std::tie(ticket->priority, other.overdue_since, other.turn, urgency, *other.ticket);
  }
};

std::optional<Newcomer> most_urgent(const Line& line, int reads, const Entry& entry,
                                    int64_t& steps) {
  std::optional<Newcomer> best;
  const double size = std::pow(line.pods, 1.5);
  const auto read = [&](const auto& tickets, int most) {
    for (const Ticket& ticket : tickets | std::views::take(most)) {
      ++steps;
      const double waited =
          std::chrono::duration<double>(entry.now - ticket.created) / ticket.length;
      const Newcomer one{0, waited * size, &ticket, ticket.due <= entry.now ? ticket.due : kNever};
      if ((!best || one < *best) && entry.ticket_may(line, ticket)) best = one;
    }
  };
  read(line.tickets, reads);
  read(line.bounded, reads - 1);
  return best;
}

std::vector<Newcomer> newcomers_in(const WaitQueue& lines, bool strict, const Entry& entry,
                                   int64_t& steps) {
  std::vector<Newcomer> found;
  size_t holders = 0;
  size_t read = 0;
  lines.for_each_parked([&](const Line& line) {
    if (!line.head().fresh || ++read > Lobby::kCrowd) return false;
    if (line.head().is_increment) return true;
    if (line.priority <= entry.bar || (strict && &line != lines.first_gang())) return false;
    if (entry.has_one(line.head().id)) {
      ++holders;
    } else if (entry.line_may(line)) {
      if (const auto one = most_urgent(line, strict ? 1 : kMostRead, entry, steps))
        found.push_back(*one);
    }
    return true;
  });
  std::ranges::sort(found, std::less());
  for (Newcomer& one : found) one.turn = holders++;
  return found;
}

}  // namespace

std::vector<WorkloadId> list_newcomers(const Lobby& lobby, const Entry& entry, int64_t& steps) {
  std::vector<std::vector<Newcomer>> lanes;
  lobby.for_each_queue([&](const WaitQueue& lines, bool strict) {
    std::vector<Newcomer> found = newcomers_in(lines, strict, entry, steps);
    if (!found.empty()) lanes.push_back(std::move(found));
  });

  std::vector<Newcomer> all;
  for (const std::vector<Newcomer>& lane : lanes) {
    const size_t count = std::min(lane.size(), 1 + kMostNewcomers / lanes.size());
    std::ranges::copy(std::span(lane).first(count), std::back_inserter(all));
  }
  std::ranges::sort(all, std::less());
  std::vector<WorkloadId> ids;
  ids.reserve(all.size());
  for (const Newcomer& one : all) ids.push_back(one.ticket->id);
  return ids;
}

}  // namespace muster::engine
