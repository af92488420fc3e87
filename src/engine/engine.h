#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include "engine/admission/judge.h"
#include "engine/refusal.h"
#include "engine/topology/forest.h"
#include "engine/works.h"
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
  // Workloads that were given quota and nodes, which they keep. No pod of one is bound until the
  // world has recorded its `admission`.
  std::vector<WorkloadId> admissions = {};
  // Workloads that must give up their nodes; `eviction` says why.
  std::vector<WorkloadId> evictions = {};
  // Workloads that were just found to have members without a node. They may also be in `binds`.
  std::vector<WorkloadId> waiting = {};
  Time wake = kNever;
};

// Decides. It has no clock, thread or I/O: the same events give the same decisions.
class Engine {
 public:
  // Throws std::invalid_argument for a scorer that does not exist.
  explicit Engine(Settings settings);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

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
  void set_queues(QueueForest forest);
  void set_cap(const std::string& name, std::map<std::string, Amount> headroom);
  void set_budget(const std::string& name, std::optional<DisruptionBudget> budget);
  Accounts& accounts() { return treasury_.accounts(); }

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
  // Both are null when there is none.
  const Admission* admission(WorkloadId id) const;
  const Eviction* eviction(WorkloadId id) const;
  // Whether the pod has a node, if only in a plan.
  bool placed(PodId pod) const { return works_.slot_of(pod) != nullptr; }
  // The node that a member has, or is held for it; null if there is none.
  const Node* node_of(WorkloadId id, const Member& member) const;
  const QuotaForest& quotas() const { return treasury_.quotas(); }
  const Topology* topology(const std::string& name) const;
  // The one for work that names no level. It has no levels while the cluster has no Topology.
  const Topology& topology() const { return forest_.with_levels({})->topology(); }
  const Ledger& ledger() const { return ledger_; }
  size_t waiting_workloads() const { return waiting_workloads_; }

 private:
  struct Progress {
    int members = 0;
    int started = 0;  // bound, or perhaps bound
    int planned = 0;
    int unplaced = 0;  // with neither a slot nor a hold
    int vacant = 0;    // with no pod
    int lost = 0;      // started on a node that is gone
  };

  // engine_events.cpp
  void node_changed(NodeId node);
  void free_slot(SlotId& slot);
  void leave_queue(Work& work);
  void withdraw(WorkloadId id);
  void keep_what_still_holds(Work& work, const Workload& next);
  void disown_members(WorkloadId id, const Work& work);
  void schedule_review(WorkloadId id, bool replan = false);

  // engine_review.cpp
  void mark_contested_plans();
  void review_changed(Time now, Decisions& decisions);
  void review(WorkloadId id, Work& work, Time now, Decisions& decisions);
  void follow_record(WorkloadId id, Work& work, Time now, Decisions& decisions);
  void claim_holds(WorkloadId id, Work& work, Decisions& decisions);
  void watch_breach(WorkloadId id, Work& work, Time now, Decisions& decisions);
  void join_queue(WorkloadId id, Work& work, const Progress& progress);
  void settle_holding(Work& work, const Progress& progress);
  Time settle_runner(WorkloadId id, Work& work, const Progress& progress, Time now);
  void drop_runner(Work& work);
  void set_waiting(Work& work, bool waiting);
  Progress progress(const Work& work) const;
  static bool may_start(const Work& work, const Progress& progress);
  static bool is_breached(const Work& work, const Progress& progress);
  static const Blocker* blocker(const Work& work, const Progress& progress);

  // engine_decide.cpp
  void make_offers();
  int64_t try_to_start(WorkloadId id, Time now, Decisions& decisions);
  void count_charge(const Work& work, const Plan& plan, Time now);
  Verdict weigh(const Work& work, Refusal* why);
  void seat(WorkloadId id, Work& work, const Plan& plan, Decisions& decisions);
  void promise(WorkloadId id, Work& work, Plan& plan, Time now, Decisions& decisions);
  void evict(WorkloadId id, Work& work, Eviction eviction, Decisions& decisions);
  void review_promises(Time now);

  Settings settings_;
  Ledger ledger_;
  Forest forest_;
  Placer placer_;
  Treasury treasury_{settings_.usage_sharing};
  Flavoring flavoring_;
  Budgets budgets_;
  Works works_{ledger_};
  Runners runners_{treasury_, settings_};
  Lobby lobby_{ledger_, treasury_, runners_, settings_};
  const Scene scene_{ledger_, placer_, treasury_, works_, runners_, budgets_, settings_};

  std::map<SlotId, int32_t> nominations_;  // with the priority of each
  absl::btree_set<WorkloadId> promised_;
  Agenda<WorkloadId> alarms_;
  size_t waiting_workloads_ = 0;
  uint64_t demand_ = 0;  // goes up when work comes or goes, or the queues change

  // What events have left for the next `decide`.
  std::vector<WorkloadId> to_review_;
  NodeSet freed_;
  NodeSet contested_;
  bool peers_contested_ = false;
  bool cluster_changed_ = false;
  bool new_victims_ = false;

  // Explanations by line of the queue, until the next `decide`.
  absl::flat_hash_map<const void*, Refusal> explanations_;
};

}  // namespace muster::engine
