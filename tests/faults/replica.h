#pragma once

#include <optional>
#include <vector>

#include "faults/bug.h"
#include "faults/fault_scenario.h"
#include "faults/journal.h"
#include "faults/provider.h"
#include "scheduler/loop/scheduler.h"
#include "scheduler/loop/write_gate.h"

namespace muster::faults {

// One process of Muster behind watches that lag, stall and expire. It uses the same WriteGate as
// the service.
class Replica {
 public:
  Replica(const FaultScenario& scenario, const Journal& journal, const Provider& provider,
          Random& random, Bug bug);

  void elect();
  // Takes a turn if one is due, and returns what it sends.
  std::vector<loop::PendingWrite> run(Time now);
  void answer(const loop::PendingWrite& pending, controllers::Outcome outcome, Time now);
  Time next_deadline() const;
  // The replica has seen every change before this time.
  Time horizon(Time now) const;

  bool has_reservations() const { return !scheduler_.engine().reservations().empty(); }

  bool is_deposed = false;
  Time frozen_until = {};

 private:
  struct Watch {
    size_t seen = 0;
    size_t goal = 0;  // it is known to be behind until it has seen this many
    bool must_list = true;
    Time due = {};
  };

  void follow(const Journal::Stream& stream, Watch& watch, Time now);
  void list(const Journal::Stream& stream, size_t seen);
  void show(const Journal::Entry& entry);
  void follow_provider(Time now);
  void read_provider();
  void report_sync_state();

  const FaultScenario& scenario_;
  const Journal& journal_;
  const Provider& provider_;
  Random& random_;
  Bug bug_;
  loop::Scheduler scheduler_;
  std::vector<Watch> watches_;
  int most_in_flight_ = random_.one_of({1, 4, 64});
  int in_flight_ = 0;
  // A deposed replica does not know that it is, so its lease never runs out.
  loop::WriteGate gate_{[] { return true; }};
  bool has_events_ = false;
  Time last_write_ = kBeginning;
  Time next_poll_ = {};
  // The provider's revision as last read. It is read only after a change, to save the trial's time.
  std::optional<int> revision_;
  Time next_reading_ = kNever;
};

}  // namespace muster::faults
