#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "assembly/assembler.h"
#include "control/admitter.h"
#include "control/announcer.h"
#include "control/binder.h"
#include "control/queue_reporter.h"
#include "control/releaser.h"
#include "control/reporter.h"
#include "engine/engine.h"
#include "model/settings.h"

namespace muster::runtime {

// A write on its way, and the step that wants to hear how it went.
struct Errand {
  control::Write write;
  control::Step* sender = nullptr;
};

// Objects in, writes out: all of Muster that is the same live and simulated. It has no clock,
// thread or I/O. A turn is: `set` and `remove` and `finish`, `absorb`, `decide`, `next_errand`.
class Scheduler {
 public:
  struct Options {
    Settings settings = {};
    // Whether to write conditions and events, which a simulation does without.
    bool reports = true;
    std::function<void(const control::Announce&)> on_event = [](const control::Announce&) {};
  };

  explicit Scheduler(Options options);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  void set(dialects::Object object) { cache_.set(std::move(object)); }
  void remove(const dialects::Object& object) { cache_.remove(object); }
  void finish(const Errand& errand, const control::Outcome& outcome, Time now);

  // Takes in what has changed. A standby does this and no more.
  assembly::Changes absorb(Time now);
  void decide(Time now);
  // The most urgent: binds, evictions, admissions, statuses, events.
  std::optional<Errand> next_errand(Time now);

  // When to take another turn even if nothing happens.
  Time next_decision() const { return next_decision_; }
  Time next_write() const;

  engine::Engine& engine() { return engine_; }
  const assembly::Assembler& cache() const { return cache_; }
  int64_t shed_events() const { return announcer_.shed(); }

 private:
  Settings settings_;
  engine::Engine engine_;
  assembly::Assembler cache_;
  control::Announcer announcer_;
  control::Binder binder_;
  control::Releaser releaser_;
  control::Admitter admitter_;
  control::QueueReporter queue_reporter_;
  control::Reporter reporter_;
  std::vector<control::Step*> steps_;  // the most urgent first

  Time next_decision_ = kNever;
  Time paused_until_ = control::kAtOnce;
};

}  // namespace muster::runtime
