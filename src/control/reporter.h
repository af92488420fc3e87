#pragma once

#include <deque>
#include <string>

#include <absl/container/flat_hash_map.h>

#include "control/announcer.h"
#include "control/step.h"
#include "model/agenda.h"

namespace muster::control {

// Tells each waiting pod why and until when, in its condition, and each waiting workload, in an
// event and on its Workload.
//
// It lets a workload come to rest first, since most wait only while their pods are being created.
// After that it looks again at intervals that grow with the backlog, and writes only what changed.
class Reporter final : public Step {
 public:
  Reporter(engine::Engine& engine, const assembly::Assembler& cache, Announcer& announcer)
      : engine_(engine), cache_(cache), announcer_(announcer) {}

  void observe(const assembly::Changes& changes, Time now) override;
  void follow(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next(Time now) override;
  Time wake() const override { return pods_.empty() && !record_ ? agenda_.wake() : kAtOnce; }

 private:
  struct Case {
    Time stirred = kNever;    // the first change that is still to be reported
    std::string reason = {};  // of its last event
    std::optional<engine::Estimate> estimate = {};
  };

  bool is_reserved(WorkloadId id) const;
  std::string estimate_for(WorkloadId id, Case& known, Time now);
  void stir(WorkloadId id, Time now);
  void review(WorkloadId id, Time now);
  std::optional<Write> next_pod();

  engine::Engine& engine_;
  const assembly::Assembler& cache_;
  Announcer& announcer_;
  Agenda<WorkloadId> agenda_;
  absl::flat_hash_map<WorkloadId, Case> cases_;

  // The workload that is being reported.
  std::optional<SetWorkloadStatus> record_;
  std::deque<PodId> pods_;
  std::optional<dialects::WaitCondition> condition_;
};

}  // namespace muster::control
