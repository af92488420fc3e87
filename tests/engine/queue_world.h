#pragma once

#include <map>
#include <string>

#include "engine/world.h"

namespace muster::test {

inline Queue queue_with(const std::string& name, Amount gpus, const std::string& parent = {}) {
  return {.name = name,
          .parent = parent,
          .quotas = {{"gpu", kGpu, 0, gpus}},
          .groups = {{{kGpu}, {"gpu"}}},
          .preemption = {PreemptionPolicy::Scope::LowerPriority, PreemptionPolicy::Scope::Any}};
}

inline const Flavor kGpuFlavor{.name = "gpu", .topology = "network"};

// Stands in for the controllers of queued gangs: it records admissions, makes and binds their pods,
// and takes victims away.
class QueueWorld {
 public:
  struct Gang {
    Workload spec;
    std::map<int, std::string> nodes = {};  // by rank
    int evictions = 0;
  };

  explicit QueueWorld(const Settings& settings = {}) : engine(settings) {
    engine.set_topology(network());
  }

  WorkloadId submit(const std::string& queue, int pods, const ProfileRef& profile, int priority = 0,
                    const TopologyRequest& request = {}, const Timing& timing = {}) {
    const auto id = static_cast<WorkloadId>(++last_id_);
    Workload spec{.name = std::to_string(last_id_),
                  .priority = priority,
                  .created = now,
                  .root = pod_set(0, pods, profile, request),
                  .queue_binding = CopyOnWrite(QueueBinding{queue, queue}),
                  .timing = timing};
    for (Member& member : spec.root.members) member.pod = PodId::None;
    engine.set_workload(id, gangs.emplace(id, Gang{spec}).first->second.spec);
    return id;
  }

  void record(WorkloadId id) {
    Workload& spec = gangs.at(id).spec;
    spec.queue_binding.edit().admission = *engine.admission(id);
    spec.queue_binding.edit().may_start = true;
    engine.set_workload(id, spec);
  }

  void make_pods(WorkloadId id) {
    Workload& spec = gangs.at(id).spec;
    for (Member& member : spec.root.members) member.pod = static_cast<PodId>(++last_id_);
    engine.set_workload(id, spec);
  }

  void bind(const engine::Decisions& decisions) {
    for (const auto& [id, pod, rank] : decisions.binds) {
      const std::string* node = engine.begin_bind(pod);
      if (!node) continue;
      Gang& gang = gangs.at(id);
      engine.set_assigned_pod(pod, {gang.nodes[rank] = *node, gang.spec.root.members[0].profile});
    }
  }

  void take_away(WorkloadId id) {
    Gang& gang = gangs.at(id);
    for (Member& member : gang.spec.root.members) {
      engine.remove_assigned_pod(std::exchange(member.pod, PodId::None));
    }
    gang.nodes.clear();
    gang.spec.queue_binding.edit() = {gang.spec.queue_binding->queue,
                                      gang.spec.queue_binding->account};
    engine.set_workload(id, gang.spec);
  }

  void finish(WorkloadId id) {
    take_away(id);
    engine.remove_workload(id);
    gangs.erase(id);
  }

  // Returns whether anything happened.
  bool execute(const engine::Decisions& decisions) {
    bind(decisions);
    for (const WorkloadId id : decisions.admissions) {
      record(id);
      make_pods(id);
    }
    for (const WorkloadId id : decisions.evictions) {
      ++gangs.at(id).evictions;
      leaving.push_back(id);
    }
    return !decisions.binds.empty() || !decisions.admissions.empty() ||
           !decisions.evictions.empty();
  }

  // Victims stay until `leaving` is dealt with.
  void run_until_idle() {
    while (execute(engine.decide(now, INT64_MAX))) {
    }
  }

  void let_victims_go() {
    for (const WorkloadId id : std::exchange(leaving, {})) take_away(id);
  }

  // Has hundreds of gangs refused over and over, until the budget for retries is minutes in debt.
  void spend_retry_budget() {
    constexpr int kGangs = 500;
    const uint64_t first = last_id_ + 1;
    for (int gang = 0; gang < kGangs; ++gang) {
      const auto id = static_cast<WorkloadId>(++last_id_);
      Group pods =
          pod_set(0, 2, profile_of(gpu_shape(8)), {TopologyRequest::Kind::Required, kHost});
      for (Member& member : pods.members) member.pod = static_cast<PodId>(++last_id_);
      engine.set_workload(id, {.root = std::move(pods), .preempts = false});
    }
    for (int round = 0; round < 45; ++round) {
      engine.set_namespace("other", {{"round", std::to_string(round)}});
      run_until_idle();
    }
    for (uint64_t id = first; id <= last_id_; ++id)
      engine.remove_workload(static_cast<WorkloadId>(id));
  }

  bool runs(WorkloadId id) const { return !gangs.at(id).nodes.empty(); }

  engine::Engine engine;
  std::map<WorkloadId, Gang> gangs;
  std::vector<WorkloadId> leaving;
  Time now = Time{std::chrono::hours(1)};

 private:
  uint64_t last_id_ = 1000;
};

}  // namespace muster::test
