#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/event_recorder.h"
#include "scheduler/controllers/expectations.h"
#include "scheduler/controllers/sync_timer.h"

namespace muster::controllers {

// Moves pods off nodes and GPUs that are unhealthy or about to go, if there is capacity elsewhere.
//
// Only the affected pods are deleted, and the gang is repaired as after any other loss. If that is
// impossible, or would cost the owner its last retry, the whole gang is evicted and starts again.
class Descheduler final : public Controller {
 public:
  Descheduler(engine::Engine& engine, const cache::CacheView& cache, const Settings& settings,
              EventRecorder& event_recorder)
      : engine_(engine), cache_(cache), settings_(settings), event_recorder_(event_recorder) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  std::optional<Write> next_write(Time now) override;
  Time next_deadline() const override;

 private:
  static constexpr Duration kMinSyncInterval = std::chrono::seconds(1);
  static constexpr Duration kExpectationTimeout = std::chrono::seconds(30);

  // The pods of one workload that must move, and why.
  struct Migration {
    std::vector<PodId> pods = {};
    std::string cause = {};
    bool is_urgent = false;
    std::vector<std::string> excluded_nodes = {};
  };

  using Migrations = std::map<WorkloadId, Migration>;
  using SlotFilter = absl::FunctionRef<bool(const engine::Slot&, const Node&)>;

  bool has_unhealthy_hardware() const;
  Migrations list_migrations() const;
  void add_device_migrations(Migrations& migrations) const;
  void add_node(Migrations& migrations, const std::string& node, const Migration& why,
                SlotFilter concerns) const;
  Migration* add_pod(Migrations& migrations, PodId pod, const Migration& why) const;
  void sync(Time now);
  bool try_migrate(const cache::WorkloadEntry& entry, const Migration& migration, Time now);

  engine::Engine& engine_;
  const cache::CacheView& cache_;
  const Settings& settings_;
  EventRecorder& event_recorder_;
  std::deque<Write> writes_;
  SyncTimer sync_timer_{kMinSyncInterval};
  Expectations<WorkloadId> expectations_{kExpectationTimeout};
  std::set<PodId> on_unhealthy_devices_;
  Time last_migration_ = {};
  uint64_t capacity_revision_ = 0;  // the engine's, when last seen
};

}  // namespace muster::controllers
