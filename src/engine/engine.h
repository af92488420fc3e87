#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include "engine/ledger/ledger.h"
#include "engine/placement/placer.h"
#include "engine/refusal.h"
#include "engine/topology/forest.h"
#include "engine/wait_queue.h"
#include "model/agenda.h"
#include "model/settings.h"
#include "model/workload.h"

namespace muster::engine {

struct Decisions {
  struct Bind {
    WorkloadId workload;
    PodId pod;
    int rank;
  };

  // Pods that were given a node, a workload's all together. `begin_bind` says which node.
  std::vector<Bind> binds = {};
  // Gangs that stayed partly placed for too long, and must give up their nodes.
  std::vector<WorkloadId> releases = {};
  // Workloads that were just found to have members without a node. They may also be in `binds`.
  std::vector<WorkloadId> waiting = {};
  Time wake = kNever;
};

// Decides. It has no clock, thread or I/O: the same events give the same decisions.
class Engine {
 public:
  // Throws std::invalid_argument for a scorer that does not exist.
  explicit Engine(Settings settings);

  // What the world says, in any order.
  void set_node(Node node);
  void remove_node(const std::string& name);
  void set_topology(Topology topology);
  void remove_topology(const std::string& name);
  void set_namespace(const std::string& name, Labels labels);
  void set_occupant(PodId pod, const Occupant& occupant);
  // The pod takes no room any more, and never will again unless it is given a node anew.
  void remove_occupant(PodId pod);
  void set_workload(WorkloadId id, Workload workload);
  void remove_workload(WorkloadId id);

  // Stops after about `budget` steps, and then asks to be woken at once.
  Decisions decide(Time now, int64_t budget);

  // The node to bind the pod to; null if the plan was withdrawn. From here on the slot stays until
  // the pod is seen bound or gone, or until one of the two calls below. Call `decide` first.
  const std::string* begin_bind(PodId pod);
  // The bind is known not to have happened. The pod is planned again, since time has passed.
  void bind_not_done(PodId pod);
  // The API server will not have it. The workload waits, with this reason, and tries again later.
  void bind_refused(PodId pod, std::string message, Time now);

  // Why members of the workload have no node; nothing if all have, or are about to.
  // Call `decide` first.
  std::optional<Refusal> explain(WorkloadId id);
  const Workload* workload(WorkloadId id) const;
  // Whether the gang must give up its nodes, as `decide` has said.
  bool releasing(WorkloadId id) const;
  // Whether the pod has a node, if only in a plan.
  bool placed(PodId pod) const { return slot_of(pod) != nullptr; }
  // The one for work that names no level. It has no levels while the cluster has no Topology.
  const Topology& topology() const { return forest_.with_levels({})->topology(); }
  const Ledger& ledger() const { return ledger_; }
  size_t waiting_workloads() const { return waiting_workloads_; }

 private:
  struct PodRecord {
    SlotId slot = kNone;
    WorkloadId workload = WorkloadId::None;
  };

  struct Progress {
    int members = 0;
    int started = 0;   // bound, or perhaps bound
    int unplaced = 0;  // with no slot
    int vacant = 0;    // with no pod
    int lost = 0;      // started on a node that is gone
  };

  struct Setback {
    std::string message;
    Duration pause;
    Time until;
  };

  struct Work {
    Workload spec;
    std::vector<SlotId> holds = {};
    std::optional<WaitQueue::Place> place = {};
    std::optional<Setback> setback = {};
    Time release_at = kNever;
    bool releasing = false;
    bool waiting = false;
    bool to_review = false;
    bool replan = false;  // at its review
  };

  void node_changed(NodeId node);
  void free_slot(SlotId& slot);
  void leave_queue(Work& work);
  void withdraw(WorkloadId id);
  void disown_members(WorkloadId id, const Work& work);
  void schedule_review(WorkloadId id, bool replan = false);

  void mark_contested_plans();
  void review_changed(Time now, Decisions& decisions);
  void review(WorkloadId id, Work& work, Time now, Decisions& decisions);
  void set_waiting(Work& work, bool waiting);
  int64_t try_to_start(WorkloadId id, Time now, Decisions& decisions);
  Placement place(const Work& work, Refusal* why);

  Progress progress(const Work& work) const;
  static bool is_breached(const Work& work, const Progress& progress);
  static const Blocker* blocker(const Work& work, const Progress& progress);
  const Slot* slot_of(PodId pod) const;
  WorkloadId workload_of(const Slot& slot) const;

  Settings settings_;
  Ledger ledger_;
  Forest forest_;
  Placer placer_;
  WaitQueue queue_{ledger_};

  absl::flat_hash_map<PodId, PodRecord> pods_;
  absl::node_hash_map<WorkloadId, Work> works_;
  std::map<SlotId, int32_t> nominations_;  // with the priority of each
  Agenda<WorkloadId> alarms_;
  size_t waiting_workloads_ = 0;

  // What events have left for the next `decide`.
  std::vector<WorkloadId> to_review_;
  NodeSet freed_;
  NodeSet contested_;
  bool peers_contested_ = false;
  bool cluster_changed_ = false;

  // Explanations by line of the queue, until the next `decide`.
  absl::flat_hash_map<const void*, Refusal> explanations_;
};

}  // namespace muster::engine
