#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>

#include <absl/functional/function_ref.h>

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
  std::optional<Write> next(Time now) override;
  Time wake() const override;

 private:
  struct Move {
    std::vector<PodId> pods = {};
    std::string cause = {};
    bool is_urgent = false;
    std::vector<std::string> shunned_nodes = {};
  };

  using Moves = std::map<WorkloadId, Move>;
  using Concerns = absl::FunctionRef<bool(const engine::Slot&, const Node&)>;

  bool has_grounds() const;
  Moves list_moves() const;
  void add_device_moves(Moves& moves) const;
  void add_node(Moves& moves, const std::string& node, const Move& why, Concerns concerns) const;
  Move* add_pod(Moves& moves, PodId pod, const Move& why) const;
  void look(Time now);
  bool carry_out(const assembly::Assembly& assembly, const Move& move, Time now);

  engine::Engine& engine_;
  const assembly::Assembler& cache_;
  const Settings& settings_;
  Announcer& announcer_;
  std::deque<Write> writes_;
  Agenda<WorkloadId> moving_;  // until the cache must show it
  std::set<PodId> on_unhealthy_devices_;
  Time next_look_ = kNever;
  Time last_look_ = {};
  Time last_move_ = {};
  uint64_t gains_ = 0;
};

}  // namespace muster::control
