#pragma once

#include <set>

#include <absl/container/flat_hash_map.h>

#include "control/announcer.h"
#include "control/step.h"
#include "model/agenda.h"

namespace muster::control::recovery {

// Deals with the pods on nodes that are not ready.
//
// A gang's member is deleted long before Kubernetes would do that, so that its owner replaces it.
// Nothing confirms the end of such a pod. If the owner waits for that, the pod is ended by force
// where that is allowed, and otherwise the gang is released.
class NodeFailures final : public Step {
 public:
  NodeFailures(engine::Engine& engine, const assembly::Assembler& cache, const Settings& settings,
               Announcer& announcer)
      : engine_(engine), cache_(cache), settings_(settings), announcer_(announcer) {}

  void observe(const assembly::Changes& changes, Time now) override;
  void follow(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next(Time now) override;
  void finished(const Write& write, const Outcome& outcome, Time now) override;
  Time wake() const override { return agenda_.wake(); }

 private:
  std::optional<Write> replace(const assembly::PodRecord& record, Time failed, Time now);
  std::optional<Write> force_delete(const assembly::PodRecord& record, Time now);
  void release(const assembly::PodRecord& record, Time failed, Time now);
  Time force_time(const assembly::PodRecord& record) const;
  bool is_due(PodId pod, Time time, Time now);
  bool passes_brake(PodId pod, Amount toll);
  void reconsider(Time now);

  engine::Engine& engine_;
  const assembly::Assembler& cache_;
  const Settings& settings_;
  Announcer& announcer_;
  Agenda<PodId> agenda_;
  std::set<PodId> reprieved_;                 // by the brake, or by an outage
  absl::flat_hash_map<PodId, Time> awaited_;  // writes, until the cache must show them
};

}  // namespace muster::control::recovery
