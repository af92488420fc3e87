#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "scheduler/loop/scheduler.h"
#include "sim/fakes/job_controller.h"
#include "support/manifests.h"
#include "tools/sandbox/temporary_folder.h"

namespace muster::test {

// A scheduler and a simulated cluster, between which the test carries each write and each change.
class Harness : public sim::Watcher {
 public:
  explicit Harness(loop::SchedulerOptions options = {}) : scheduler(std::move(options)) {
    cluster.add_watcher(*this);
  }

  void changed(const dialects::Object& object) override { unseen.emplace_back(object, false); }
  void deleted(const dialects::Object& object) override { unseen.emplace_back(object, true); }

  void create(const std::string& manifests) {
    const sandbox::TemporaryFolder folder;
    for (auto& timed_change :
         sim::read_scenario({folder.write("a.yaml", manifests)}, settings).changes) {
      cluster.perform(std::move(timed_change));
    }
    jobs.run();
  }

  void show_next_change() {
    const auto& [object, gone] = unseen.front();
    if (gone) {
      scheduler.remove(object);
    } else {
      scheduler.set(object);
    }
    unseen.pop_front();
  }

  void show_changes() {
    while (!unseen.empty()) show_next_change();
  }

  void pass(Duration time) { cluster.advance_to(cluster.now() + time); }

  // Takes a turn on what the scheduler has seen, and returns the writes that it wants sent.
  std::vector<loop::PendingWrite> turn() {
    scheduler.apply_changes(cluster.now());
    scheduler.decide(cluster.now());
    std::vector<loop::PendingWrite> writes;
    while (auto pending = scheduler.next_write(cluster.now())) writes.push_back(*pending);
    return writes;
  }

  void answer(const loop::PendingWrite& pending, controllers::Outcome::Kind kind) {
    scheduler.on_outcome(pending, {kind, "it went wrong"}, cluster.now());
  }

  // Plays with no fault until the scheduler has nothing to write. Returns the actions of one type.
  template <typename Action>
  std::vector<Action> settle() {
    std::vector<Action> actions;
    for (bool busy = true; busy;) {
      jobs.run();
      show_changes();
      const std::vector<loop::PendingWrite> writes = turn();
      busy = !writes.empty();
      for (const loop::PendingWrite& pending : writes) {
        if (const auto* action = std::get_if<Action>(&pending.write.action))
          actions.push_back(*action);
        const std::optional<controllers::Outcome> own = intercept(pending.write.action);
        scheduler.on_outcome(pending, own ? *own : cluster.perform(pending.write), cluster.now());
      }
    }
    return actions;
  }

  // Like `settle`, for each second of `time`.
  template <typename Action>
  std::vector<Action> play(Duration time) {
    std::vector<Action> actions = settle<Action>();
    for (const Time end = cluster.now() + time; cluster.now() < end;) {
      pass(std::chrono::seconds(1));
      std::ranges::move(settle<Action>(), std::back_inserter(actions));
    }
    return actions;
  }

  const cache::WorkloadEntry& job(const std::string& name) const {
    return *scheduler.cache().workload({"default", name, cache::WorkloadKey::Kind::Job});
  }

  bool runs(const std::string& name) const {
    return job(name).has_live_pods() && job(name).waiting_pods == 0;
  }

  std::string node_of(const std::string& pod) const {
    return cluster.pod("default/" + pod)->spec.node;
  }

  Settings settings;
  sim::FakeApiServer cluster{Time{std::chrono::hours(1)}, settings};
  sim::FakeJobController jobs{cluster};
  loop::Scheduler scheduler;
  // Answers a write of `settle` in place of the cluster.
  std::function<std::optional<controllers::Outcome>(const dialects::AnyWrite&)> intercept =
      [](const dialects::AnyWrite&) { return std::nullopt; };
  std::deque<std::pair<dialects::Object, bool>> unseen;
};

class ControlTest : public testing::Test, public Harness {};

}  // namespace muster::test
