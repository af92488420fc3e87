#pragma once

#include <deque>
#include <map>
#include <string>

#include "control/announcer.h"
#include "control/step.h"
#include "model/agenda.h"

namespace muster::control {

// Moves pods off nodes and cards that are sick or about to go, if they have somewhere to go.
//
// Only those pods are deleted, and the gang is mended as after any loss. If that cannot be done, or
// would cost the owner its last retry, the whole gang is evicted and starts again elsewhere.
class Descheduler final : public Step {
 public:
  Descheduler(engine::Engine& engine, const assembly::Assembler& cache, const Settings& settings,
              Announcer& announcer)
      : engine_(engine), cache_(cache), settings_(settings), announcer_(announcer) {}

  void observe(const assembly::Changes& changes, Time now) override;
  void follow(const engine::Decisions& /*decisions*/, Time /*now*/) override {
    wants_turn_ = false;
  }
  std::optional<Write> next(Time now) override;
  Time wake() const override;
  // Whether it has told the engine something since the last decision.
  bool wants_turn() const { return wants_turn_; }

 private:
  struct Move {
    std::vector<PodId> pods = {};
    std::string cause = {};
    bool is_urgent = false;
  };

  bool has_grounds() const;
  std::map<WorkloadId, Move> list_moves() const;
  void look(Time now);
  bool carry_out(const assembly::Assembly& assembly, const Move& move, Time now);
  std::optional<Write> erase_if_stuck(PodId id, Time now);

  engine::Engine& engine_;
  const assembly::Assembler& cache_;
  const Settings& settings_;
  Announcer& announcer_;
  std::deque<Write> writes_;
  Agenda<WorkloadId> moving_;  // until the cache must show it
  Agenda<PodId> leaving_;
  Time next_look_ = kNever;
  Time last_look_ = {};
  Time last_move_ = {};
  uint64_t gains_ = 0;
  bool wants_turn_ = false;
};

}  // namespace muster::control
