#pragma once

#include <deque>
#include <map>
#include <set>

#include "model/timer_queue.h"
#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/prebind/task.h"

namespace muster::controllers::prebind {

// Allocates the ResourceClaims and binds the volumes of placed pods, as kube-scheduler's PreBind
// does, before any pod of their gang is bound. The engine treats the pods as binding from the
// start, so nothing else can take their capacity.
//
// Each write is conditional on one version of its object, and is resent until the cache shows
// another version. So an unknown outcome is always resolved, and until then the devices that the
// write would allocate stay taken.
class PreBinder final : public Controller {
 public:
  PreBinder(engine::Engine& engine, const cache::CacheView& cache, const Settings& settings)
      : engine_(engine), cache_(cache), settings_(settings) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  void on_decisions(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override;

  // Takes a pod whose claims and volumes are ready. The engine has begun its bind already.
  std::optional<PodId> take_ready();
  bool has_ready() const { return !ready_.empty(); }
  // Whether pods have been handed back to the engine since the last cycle.
  bool needs_cycle() const { return needs_cycle_; }

 private:
  using BatchId = uint64_t;
  using TaskId = std::pair<BatchId, size_t>;
  using Versions = std::map<PodId, std::string>;

  // The pods of one workload that were placed in one cycle. They become ready together.
  struct Batch {
    std::vector<PodId> pods = {};
    std::vector<PreBindTask> tasks = {};
    std::set<size_t> open = {};
  };

  struct Member {
    BatchId batch = 0;
    std::vector<size_t> tasks = {};
  };

  // A write that the cache does not show yet, and the tasks that wait for it.
  struct UnobservedWrite {
    dialects::AnyWrite action;
    std::set<TaskId> tasks = {};
    PodId hold = PodId::None;  // holds the devices after the batch is aborted
    Time may_land_until = {};  // after an attempt with an unknown outcome
  };

  bool needs_prebind(const cache::PodRecord& record) const;
  void begin(const std::vector<PodId>& pods, Time now);
  std::vector<DeviceAllocation> assumed_devices() const;
  void release_volume(const PreBindTask& task);
  std::optional<Write> run_task(TaskId id, Time now);
  bool awaits_write(const PreBindTask& task, TaskId id);
  std::optional<Write> send(dialects::AnyWrite action, std::optional<TaskId> task);
  // Hands the batch's pods back to the engine. Without a failure they are planned again at once.
  void abort(BatchId id, const std::optional<TaskFailure>& failure, Time now);
  Batch close(BatchId id);
  bool is_observed(const dialects::AnyWrite& action) const;
  void forget_write(const std::string& target);
  // Whether a held slot uses one of the claim's devices. The claim must be allocated.
  bool has_held_device(const dialects::ResourceClaim& claim) const;
  Duration stranded_timeout(const dialects::ResourceClaim& claim) const;
  bool is_unused_extended_claim(const dialects::ResourceClaim& claim) const;
  std::optional<Write> free_if_stranded(const std::string& key, Time now);

  engine::Engine& engine_;
  const cache::CacheView& cache_;
  const Settings& settings_;
  std::map<BatchId, Batch> batches_;
  AssumedResources assumed_;
  std::map<PodId, Member> members_;
  std::map<std::string, UnobservedWrite> unobserved_;  // by the object written to
  std::set<TaskId> due_;
  std::deque<PodId> ready_;
  TimerQueue<BatchId> deadlines_;
  TimerQueue<std::string> resends_;
  TimerQueue<std::string> maybe_stranded_;  // claims that may hold devices for unplaced pods
  // By claim: the claim's version, and the version that each of its pods must leave.
  std::map<std::string, std::pair<std::string, Versions>> fenced_;
  uint64_t last_id_ = 0;
  bool needs_cycle_ = false;
};

}  // namespace muster::controllers::prebind
