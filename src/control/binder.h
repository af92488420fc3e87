#pragma once

#include <deque>
#include <string>

#include <absl/container/flat_hash_map.h>

#include "control/announcer.h"
#include "control/preparation/preparer.h"
#include "control/step.h"
#include "control/vgpu_handshake.h"
#include "model/agenda.h"

namespace muster::control {

// Binds the pods that the engine has placed.
//
// A bind holds for one version of its pod. So it is settled, whatever the answer was, once the pod
// is seen at any other: bound, or unbound and beyond that bind's reach. Until then it keeps its
// room. When no answer came and the pod does not move, the binder moves it with a *fence*: a status
// write for the same version, of which the API server can accept only it or the bind.
class Binder final : public Step {
 public:
  Binder(engine::Engine& engine, assembly::Assembler& cache, const Settings& settings,
         Announcer& announcer, preparation::Preparer& preparer)
      : engine_(engine),
        cache_(cache),
        settings_(settings),
        announcer_(announcer),
        preparer_(preparer) {}

  void observe(const assembly::Changes& changes, Time now) override;
  void follow(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next(Time now) override;
  void finished(const Write& write, const Outcome& outcome, Time now) override;
  Time wake() const override {
    if (!planned_.empty() || preparer_.has_ready()) return kAtOnce;
    return std::min({fences_.wake(), handshake_.wake(), long_waits_.wake()});
  }

  // Whether it has given a pod that waited for its node back to the engine since the last decision.
  bool wants_turn() const { return wants_turn_; }

 private:
  struct Attempt {
    std::string version = {};  // of the pod; the last attempt is settled if there is none
    std::string node = {};
    std::string failure = {};
    Duration pause = {};  // grows with each failure, so that a failing server is not hammered
    int refusals = 0;
  };

  PodId next_pod(Time now);
  bool may_bind(VgpuHandshake::Waiter waiter, Time now);
  bool needs_handshake(PodId pod) const;
  void settle(PodId pod, Time now);
  Write bind(PodId pod, Time now);
  void annotate_for_autoscaler(const assembly::PodRecord& record,
                               std::map<std::string, std::string>& annotations) const;
  std::optional<Ungate> ungate_for(const assembly::PodRecord& record,
                                   const std::string& node) const;
  void announce_wait(PodId pod);
  void announce_start(const assembly::Assembly& assembly);

  engine::Engine& engine_;
  assembly::Assembler& cache_;
  const Settings& settings_;
  Announcer& announcer_;
  preparation::Preparer& preparer_;
  std::deque<engine::Decisions::Bind> planned_;
  absl::flat_hash_map<PodId, Attempt> attempts_;
  Agenda<PodId> fences_;
  VgpuHandshake handshake_;
  Agenda<PodId> long_waits_;  // when to say that a pod still waits for the vGPU plugin
  bool wants_turn_ = false;
};

}  // namespace muster::control
