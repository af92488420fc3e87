#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "faults/fault_scenario.h"

namespace muster::faults {

// What has really happened, and the sums that follow from it. It shares no code with the engine. A
// question `since` a time counts all that held at any moment from then on, because a scheduler may
// see each kind of object as of a different moment.
struct GroundTruth {
  using Tasks = std::set<size_t>;

  struct Pod {
    size_t task = 0;
    const Machine* machine = nullptr;
    Time bound = kNever;
    Time stopped = kNever;  // it ended, or began to terminate
    Time left = kNever;     // it left its node
    bool has_succeeded = false;
    bool is_evicted = false;
    int step = 0;  // its step of growth, where steps have several pods
  };

  struct TaskProgress {
    int running = 0;
    int succeeded = 0;
    int lost = 0;    // pods, whoever deleted them
    int failed = 0;  // of the lost pods
    bool has_ended = false;
    // Whether a deposed leader wrote for the task, unseen by its successor.
    bool is_disputed = false;
    // The last moments at which the task lacked any of its pods, and any that it needs to run.
    Time waited = {};
    Time was_short = {};
    Time was_partial = {};  // the task, or one of its steps
    Time partial_since = kNever;
    Time ran = {};  // the last moment at which it had a pod on a node
  };

  struct Condition {
    Time unusable = {};  // each is the last moment in that state
    Time faulty = {};
    Time hot = {};
    Time usable = {};
    Time cool = {};
  };

  explicit GroundTruth(const FaultScenario& played);

  // Call this both before and after the clock moves.
  void advance(Time now);

  bool is_wanted(size_t task, Time now) const;
  // How many pods must start together for the task to gain any.
  int wanted(size_t task) const;
  static bool suits(const Task& task, const Machine& machine);
  // Whether the task's missing pods fit in what was free all that time, or would have been free
  // without the tasks `gone`. Queued work stays in one flavor.
  bool fits(size_t task, Time since, const Tasks& gone = {}) const;
  bool fits_in(std::optional<size_t> flavor, size_t task, Time since, const Tasks& gone) const;
  // Returns each team's use of a flavor.
  std::vector<int> use_of(size_t flavor, Time since, const Tasks& gone) const;
  // What the team could still take of a flavor, given each team's use of it.
  int headroom(size_t team, size_t flavor, const std::vector<int>& use) const;

  const FaultScenario& scenario;
  std::map<std::string, Pod> pods = {};     // by uid
  std::vector<TaskProgress> task_progress;  // by task
  std::vector<Condition> conditions;        // by machine
  std::vector<Machine::State> states;
  Time present = {};

 private:
  int in_partial_steps(size_t task) const;
  bool could_join(size_t task, const Machine& machine) const;
  int places_on(size_t machine, size_t task, Time since, const Tasks& gone) const;
};

}  // namespace muster::faults
