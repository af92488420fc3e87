#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "dialects/core/pod_group.h"
#include "dialects/volcano/objects.h"
#include "engine/quota/enqueue_gate.h"
#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/sync_timer.h"
#include "scheduler/controllers/work_queue.h"

namespace muster::controllers::volcano {

// Writes the status of Volcano's PodGroups and Queues, and carries out the Commands that open and
// close Queues.
//
// Operators create no pods until a group is `Inqueue`. If the templates of the group's owner are
// known, that is when the engine has admitted the owner. Otherwise it is when the group's
// `minResources` pass the EnqueueGate.
class VolcanoStatusController final : public Controller {
 public:
  VolcanoStatusController(const engine::Engine& engine, const cache::CacheView& cache,
                          const Settings& settings)
      : engine_(engine), cache_(cache), settings_(settings) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  void on_decisions(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override;

 private:
  // Where a group counts in its Queue's status.
  struct GroupState {
    std::string queue = {};
    std::string phase = {};
  };

  std::optional<Write> sync_group(const cache::WorkloadEntry& entry,
                                  const dialects::PodGroup& group, Time now);
  void forget_group(WorkloadId id);
  // The entry of the group's controller if that is scheduled in the group's place, or else `entry`.
  const cache::WorkloadEntry& scheduled_entry_of(const cache::WorkloadEntry& entry,
                                                 const dialects::PodGroup& group) const;
  // Why the group cannot be `Inqueue` yet, or an empty string.
  std::string pending_reason(const dialects::PodGroup& group, const cache::WorkloadEntry& scheduled,
                             Time now) const;

  void sync_queues();
  // Returns whether the Queue is to be closed. A Command is deleted once the Queue shows its
  // effect.
  bool apply_commands(const dialects::volcano::VolcanoQueue& queue);

  const engine::Engine& engine_;
  const cache::CacheView& cache_;
  const Settings& settings_;
  WorkQueue<WorkloadId> group_queue_;
  std::map<WorkloadId, GroupState> groups_;
  engine::EnqueueGate gate_;
  SyncTimer queues_timer_;
  bool has_started_ = false;                    // whether `next_write` has been called
  std::map<std::string, std::string> written_;  // the last status of each Queue, by uid
  std::deque<dialects::AnyWrite> writes_;       // for Queues and their Commands
};

}  // namespace muster::controllers::volcano
