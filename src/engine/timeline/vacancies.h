#pragma once

#include <absl/container/inlined_vector.h>

#include "engine/waiting/wait_queue.h"
#include "engine/works.h"
#include "model/settings.h"

namespace muster::engine {

// How many more reservations may stand, and for whom. Each keeps room idle, so there are few. Work
// that has waited very long has some more, or it would be passed while those few are taken.
class Vacancies {
 public:
  Vacancies(const Reserving& settings, Time now) : settings_(settings), now_(now) {}

  bool is_starved(const Work& work) const;
  bool has_room_for(const Work& work) const;
  // In order of priority, the highest first.
  void fill(const Work& work) { priorities_.push_back(work.spec.priority); }

  // The priority that a newcomer must be above; the least there is while there is a vacancy.
  int64_t ordinary_bar() const { return bar_at(settings_.depth); }
  int64_t starved_bar() const { return bar_at(settings_.depth + kMoreForStarved); }
  // When the ticket will have waited long enough for a place that is open to it.
  Time open_at(const Line& line, const Ticket& ticket) const;

 private:
  static constexpr int kMoreForStarved = 6;

  int64_t bar_at(int depth) const;
  Time starves_at(const Line& line, const Ticket& ticket) const;

  const Reserving& settings_;
  Time now_;
  absl::InlinedVector<int32_t, 8> priorities_;
};

}  // namespace muster::engine
