#include "engine/timeline/vacancies.h"

#include <algorithm>

#include "engine/waiting/lobby.h"

namespace muster::engine {
namespace {

// In times the wait for any reservation. Lone pods would soon take all the places from the gangs.
constexpr int kWaitsUntilGangStarves = 48;
constexpr int kWaitsUntilPodStarves = 1008;

}  // namespace

Time Vacancies::starves_at(const Line& line, const Ticket& ticket) const {
  if (!settings_.after) return kNever;
  return ticket.created +
         *settings_.after * (line.pods > 1 ? kWaitsUntilGangStarves : kWaitsUntilPodStarves);
}

bool Vacancies::is_starved(const Work& work) const {
  return starves_at(work.place->line(), work.place->place.ticket) <= now_;
}

bool Vacancies::has_room_for(const Work& work) const {
  return std::ssize(priorities_) < settings_.depth + (is_starved(work) ? kMoreForStarved : 0);
}

int64_t Vacancies::bar_at(int depth) const {
  return std::ssize(priorities_) < depth ? INT64_MIN : priorities_[depth - 1];
}

Time Vacancies::open_at(const Line& line, const Ticket& ticket) const {
  if (line.priority > ordinary_bar())
    return std::min(ticket.due, settings_.after ? ticket.created + *settings_.after : kNever);
  return line.priority > starved_bar() ? starves_at(line, ticket) : kNever;
}

}  // namespace muster::engine
