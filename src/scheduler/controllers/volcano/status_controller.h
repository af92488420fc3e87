#pragma once

#include <deque>
#include <map>

#include "dialects/core/pod_group.h"
#include "model/timer_queue.h"
#include "scheduler/controllers/controller.h"

namespace muster::controllers::volcano {

// Writes the status of Volcano's PodGroups and Queues, and opens and closes Queues on command.
//
// Operators make no pods until a group is `Inqueue`. Where its owner's templates are known, that is
// when the engine holds room for them. Otherwise it is when its queue has its `minResources` left.
class VolcanoStatusController final : public Controller {
 public:
  VolcanoStatusController(const engine::Engine& engine, const cache::Cache& cache,
                          const Settings& settings)
      : engine_(engine), cache_(cache), settings_(settings) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  void on_decisions(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override;

 private:
  struct GroupState {
    std::string queue = {};
    std::string phase = {};
    Resources promised = {};  // to a group that has no pods yet
  };

  const cache::WorkloadEntry* scheduled_entry_of(const cache::WorkloadEntry& group) const;
  std::optional<Write> sync_group(const cache::WorkloadEntry& entry, Time now);
  // Why it is not yet `Inqueue`; empty if it is.
  std::string obstacle_to(const dialects::PodGroup& group, const cache::WorkloadEntry& host,
                          Time now);
  void set_group_state(WorkloadId id, std::optional<GroupState> state);
  void sync_queues();
  bool apply_commands(const dialects::volcano::VolcanoQueue& queue);

  const engine::Engine& engine_;
  const cache::Cache& cache_;
  const Settings& settings_;
  TimerQueue<WorkloadId> timer_queue_;
  std::map<WorkloadId, GroupState> groups_;
  std::map<std::string, Amounts> promised_;     // by queue
  std::map<std::string, std::string> written_;  // the status of each Queue, by uid
  std::deque<dialects::AnyWrite> writes_;
  Time queues_due_ = kNever;
};

}  // namespace muster::controllers::volcano
