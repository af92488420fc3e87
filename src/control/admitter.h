#pragma once

#include <string>

#include <absl/container/flat_hash_map.h>

#include "control/announcer.h"
#include "control/step.h"
#include "model/agenda.h"

namespace muster::control {

// Takes each queued workload through its lifecycle, one write at a time. Those that hold quota go
// before those that only wait.
class Admitter final : public Step {
 public:
  Admitter(engine::Engine& engine, assembly::Assembler& cache, const Settings& settings,
           Announcer& announcer)
      : engine_(engine), cache_(cache), settings_(settings), announcer_(announcer) {}

  void observe(const assembly::Changes& changes, Time now) override;
  void follow(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next(Time now) override;
  void finished(const Write& write, const Outcome& outcome, Time now) override;
  Time wake() const override { return std::min(urgent_.wake(), routine_.wake()); }

 private:
  // The last write, which is not sent again while the cache may just be behind.
  struct Sent {
    size_t action = 0;
    std::string version = {};
    Time again_at = kNever;  // never while it is in flight
    Duration pause = {};
    bool evicts = false;
    int failures = 0;          // of such writes in a row, which are known not to have happened
    bool is_in_doubt = false;  // one of those that came before may yet land
  };

  void schedule(WorkloadId id, Time time);
  std::optional<Write> review(WorkloadId id, Time now);
  void note_success(const Write& write);
  void note_failure(const Write& write, const Outcome& outcome, Sent& sent, Time now);
  void announce(const assembly::Assembly& assembly, const SetWorkloadStatus& change);

  engine::Engine& engine_;
  assembly::Assembler& cache_;
  const Settings& settings_;
  Announcer& announcer_;
  Agenda<WorkloadId> urgent_;
  Agenda<WorkloadId> routine_;
  absl::flat_hash_map<WorkloadId, Sent> sent_;
  absl::btree_set<WorkloadId> reprieved_;
};

}  // namespace muster::control
