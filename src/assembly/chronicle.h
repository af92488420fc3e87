#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "assembly/dependencies.h"
#include "dialects/history.h"
#include "engine/engine.h"

namespace muster::assembly {

// What became of each namespace's latest work, and how long it ran.
class Chronicle {
 public:
  // In each namespace; even with the longest names, they fit in a ConfigMap. The outcomes that a
  // workload waits for are the last to go, and otherwise the youngest.
  static constexpr size_t kMaxOutcomes = 2000;
  static constexpr size_t kMaxLikenesses = 200;
  static constexpr size_t kMaxRunTimes = 5;

  Chronicle(engine::Engine& engine, const Dependencies& dependencies)
      : engine_(engine), dependencies_(dependencies) {}

  // What was saved counts where it is newer than what is known here.
  void merge(const dialects::History& saved);
  void forget(const std::string& space);

  void note(const Identity& workload, const dialects::History::Outcome& outcome);
  void note_run_time(const std::string& space, const std::string& likeness, Duration time,
                     Time now);

  std::optional<dialects::Fate> fate_of(const std::string& space, const std::string& name) const;
  // Null when there is none.
  const dialects::History* history(const std::string& space) const;
  // The namespaces that have something new to save.
  std::set<std::string> take_unsaved() { return std::exchange(unsaved_, {}); }

 private:
  dialects::History& history_for(const std::string& space);
  void tell_engine(const dialects::History& history, const std::string& likeness);
  void trim(dialects::History& history);

  engine::Engine& engine_;
  const Dependencies& dependencies_;
  std::map<std::string, dialects::History> histories_;
  std::set<std::string> unsaved_;
};

}  // namespace muster::assembly
