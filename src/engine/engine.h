#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include "engine/autoscaling/scale_down.h"
#include "engine/autoscaling/scale_up.h"
#include "engine/brake.h"
#include "engine/decisions.h"
#include "engine/ledger/ledger.h"
#include "engine/quota/decayed_usage.h"
#include "engine/quota/quota_forest.h"
#include "engine/refusal.h"
#include "engine/reservations/reservation.h"
#include "engine/step_rate_limiter.h"
#include "model/settings.h"
#include "model/timer_queue.h"
#include "model/workload.h"

namespace muster::engine {

struct AdmissionPlan;
struct PlanResult;
struct WorkloadInfo;

// Decides. It has no clock, thread or I/O: the same events give the same decisions.
class Engine {
 public:
  // Throws std::invalid_argument for a scorer that does not exist.
  explicit Engine(Settings settings);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  // What the world says, in any order.
  void set_node(Node node);
  void remove_node(const std::string& name);
  void set_topology(Topology topology);
  void remove_topology(const std::string& name);
  void set_namespace(const std::string& name, Labels labels);
  void set_assigned_pod(PodId pod, const AssignedPod& assigned_pod);
  // The pod takes no room any more, and never will again unless it is given a node anew.
  void remove_assigned_pod(PodId pod);
  // Removes an occupant of no workload whose room a bound pod has too, so that nothing is freed.
  void remove_duplicate_pod(PodId occupant);
  void set_workload(WorkloadId id, Workload workload);
  void remove_workload(WorkloadId id);
  // How many of its replicas have gone and have no replacement yet. Their quota is kept a moment.
  void set_missing_replicas(WorkloadId service, size_t replicas, Time now);
  void set_queues(QueueForest forest);
  void set_resource_quota(const std::string& name, std::map<std::string, Amount> headroom);
  void set_disruption_budget(const std::string& name, std::optional<DisruptionBudget> budget);
  // How long work of this likeness has taken; none to forget it.
  void set_run_times(const std::string& likeness, std::vector<Duration> latest);
  void set_node_verdicts(const std::string& name, const std::optional<NodeVerdicts>& node_verdicts);
  DecayedUsage& decayed_usage();
  void set_node_groups(NodeGroups node_groups);
  // Those for which another autoscaler was asked, and whether it has said yes; and whether others
  // can be asked for.
  void set_provisioning_requests(std::map<WorkloadId, bool> requests, bool lists_wants);

  void set_brake(const Pauses& pauses, const Brake::EvictionsByMinute& evictions,
                 Brake::Quarantine quarantine);
  // For an eviction that is not the engine's decision. Ask the brake first.
  void count_eviction(Amount thousandths, Time now) { brake_.count_eviction(thousandths, now); }

  // Stops after about `budget` steps, and then asks to be woken at once.
  Decisions decide(Time now, int64_t budget);

  // The node to bind the pod to; null if the plan was withdrawn. From here on the slot stays until
  // the pod is seen bound or gone, or until one of the two calls below. Call `decide` first.
  const std::string* begin_bind(PodId pod);
  // The bind is known not to have happened. The pod is planned again, since time has passed.
  void bind_not_done(PodId pod);
  // The API server will not have it. The workload waits, with this reason, and tries again later.
  void bind_refused(PodId pod, std::string message, Time now);

  struct Move {
    std::span<const PodId> pods = {};  // with none, all of them
    std::span<const std::string> avoided_nodes = {};
    bool may_evict = false;

    bool includes(PodId pod) const { return pods.empty() || std::ranges::count(pods, pod) > 0; }
  };

  // Whether running members could leave their nodes for others, within their disruption budgets
  // and beside the rest.
  bool can_move(WorkloadId id, const Move& move);
  // Evicts it whole, as the next decision will say, if the brake allows that.
  void request_eviction(WorkloadId id, Eviction why) { orders_.emplace_back(id, std::move(why)); }
  bool has_eviction_requests() const { return !orders_.empty(); }
  // For a gang that was broken before the first decision, so that its timeout does not start anew.
  void restore_partial_gang(WorkloadId id, Time since, Time now);

  const ScaleUpPlan& scale_up_plan() const { return scale_up_plan_; }
  // The nodes that neither running nor waiting work needs. Call `decide` first.
  std::vector<RemovableNode> removable_nodes(std::span<const ScaleDownCandidates> surpluses,
                                             MayMove may_move);
  std::vector<Topology> topologies() const;

  // Why members of the workload have no node; nothing if all have, or are about to.
  // Call `decide` first.
  std::optional<Refusal> explain(WorkloadId id);
  // Nothing if it does not wait, or came after the last forecast and the next is not yet due.
  // Call `decide` first.
  std::optional<StartEstimate> estimate(WorkloadId id, Time now);
  // For one that has no pods, and that the engine does not have. Call `decide` first.
  Preview preview(Workload workload, Time now, bool with_suggestions);
  // None for one that is not in line, or that only waits its turn. Call `decide` first.
  std::vector<Suggestion> suggestions(WorkloadId id, Time now);
  // Why it would not start even with all nodes and quota free; nothing if it would, or is not in
  // line.
  std::optional<Refusal> permanent_refusal(WorkloadId id, Time now);
  // When it is expected to have left its nodes.
  Time end_of(WorkloadId id) const;
  std::span<const Reservation> reservations() const;
  // When and how it got its nodes; kNever if it has none.
  std::pair<Time, StartKind> start_of(WorkloadId id) const;
  const Workload* workload(WorkloadId id) const;
  // Whether a node is held for the member of this rank.
  bool has_hold(WorkloadId id, int rank) const;
  // Both are null when there is none.
  const Admission* admission(WorkloadId id) const;
  const Eviction* eviction(WorkloadId id) const;
  // Whether some node, and the queue if there is one, could take one such pod now.
  bool has_capacity_for(const PodShape& shape, const std::string& queue);
  // Whether the pod has a node, if only in a plan.
  bool is_placed(PodId pod) const;
  // The node that a member has, or is held for it; null if there is none.
  const Node* node_of(WorkloadId id, const Member& member) const;
  const Node* node_of(PodId pod) const;
  DeviceAllocations devices_of(PodId pod) const;
  const QuotaForest& quotas() const;
  const Topology* topology(const std::string& name) const;
  // The one for work that names no level. It has no levels while the cluster has no Topology.
  const Topology& topology() const;
  const Brake& brake() const { return brake_; }
  // The thousandths of an accelerator that an eviction would count against the cap.
  Amount eviction_cost(WorkloadId id) const;
  Amount eviction_cost(std::span<const PodId> pods) const;
  // The workload that is being weighed at this moment, or was when an exception was thrown.
  WorkloadId current_workload() const { return focus_; }
  const Ledger& ledger() const { return ledger_; }
  // Goes up whenever there may be more room than before.
  uint64_t capacity_revision() const { return freed_slots_ + ledger_.revision(); }
  size_t waiting_workloads() const { return waiting_workloads_; }

 private:
  struct Parts;  // in parts.h

  struct Progress {
    int members = 0;
    int started = 0;  // bound, or perhaps bound
    int planned = 0;
    int unplaced = 0;  // with neither a slot nor a hold
    // These leave out the late members.
    int vacant = 0;     // with no pod
    int lost = 0;       // started on a node that is gone
    int missing = 0;    // vacant, lost or unplaced
    bool runs = false;  // a member has started, or one of an increment has
  };

  // engine_events.cpp
  void node_changed(NodeId node);
  void change_state(SlotId slot, Slot::State state);
  void free_slot(SlotId& slot);
  static void leave_queue(WorkloadInfo& workload);
  void withdraw(WorkloadId id);
  void keep_quota_for_replacement(WorkloadInfo& workload);
  void prepare_for_edit(WorkloadInfo& workload, const Workload& next);
  void keep_what_still_holds(WorkloadInfo& workload, const Workload& next);
  void disown_members(WorkloadId id, const WorkloadInfo& workload);
  void schedule_review(WorkloadId id, bool replan = false);
  void schedule_review(WorkloadInfo& workload, bool replan = false);

  // engine_review.cpp
  void settle_contests(Decisions& decisions);
  void review_changed(Time now, Decisions& decisions);
  void review(WorkloadId id, WorkloadInfo& workload, Time now, Decisions& decisions);
  void follow_record(WorkloadId id, WorkloadInfo& workload, Time now, Decisions& decisions);
  void follow_nodes(WorkloadInfo& workload, Time now);
  void claim_holds(WorkloadId id, WorkloadInfo& workload, Decisions& decisions);
  bool claim_hold(WorkloadInfo& workload, const Group& pod_set, const Member& member,
                  Decisions& decisions);
  void join_queue(WorkloadId id, WorkloadInfo& workload, const Progress& progress);
  void settle_holding(WorkloadInfo& workload);
  Time settle_runner(WorkloadInfo& workload, bool was_running, Time now);
  void settle_nodes(WorkloadInfo& workload);
  void drop_runner(WorkloadInfo& workload);
  void set_waiting(WorkloadInfo& workload, bool waiting);
  Progress progress(const WorkloadInfo& workload) const;
  static bool may_start(const WorkloadInfo& workload, const Progress& progress);
  static bool is_breached(const WorkloadInfo& workload, const Progress& progress);
  const Blocker* blocker(const WorkloadInfo& workload, const Progress& progress) const;

  // engine_repair.cpp
  PlanResult weigh(const WorkloadInfo& workload, Time now, Refusal* why);
  bool watch_breach(WorkloadInfo& workload, const Progress& progress, Time now,
                    Decisions& decisions);
  Time release_time(const WorkloadInfo& workload, Time now) const;
  bool awaits_nodes(WorkloadId id) const;
  void move_unrepaired(Time now, Decisions& decisions);
  bool fits_once_pods_have_left(const WorkloadInfo& workload, Time now);
  bool fits_again(const WorkloadInfo& workload, const Move& move);
  void carry_out_orders(Time now, Decisions& decisions);
  void back_off(WorkloadInfo& workload, Time now) const;

  // engine_elastic.cpp
  const Blocker* waits_for_gang(const WorkloadInfo& workload) const;
  void review_increments(WorkloadId gang);
  bool asks_for_regrouping(WorkloadInfo& workload, PlanResult& plan_result, Time now,
                           Decisions& decisions);
  std::optional<std::vector<int>> other_quorum(const WorkloadInfo& workload,
                                               PlanResult& plan_result, Time now);
  void shrink_victims(const AdmissionPlan& plan, Decisions& decisions) const;
  std::optional<Refusal> obstacle_to_later_steps(const WorkloadInfo& workload, Time now);

  // engine_brake.cpp
  void follow_brake(Time now, Decisions& decisions);
  void review_all();
  void reconsider_evictions();
  bool try_to_evict(WorkloadInfo& workload, Eviction eviction, Time now, Decisions& decisions);
  const Blocker* brake_on(const WorkloadInfo& workload, const Progress& progress) const;

  // engine_decide.cpp
  void begin_round(Time now);
  bool serve_until_calm(Time now, int64_t& budget, Decisions& decisions);
  bool serve(Time now, int64_t& budget, Decisions& decisions);
  void serve_bench(Time now, int64_t budget, Decisions& decisions);
  void follow_cluster();
  void count_capacity();
  void make_offers();
  int64_t try_to_start(WorkloadId id, Time now, Decisions& decisions);
  void start(WorkloadInfo& workload, AdmissionPlan& plan, Time now, Decisions& decisions);
  void park(WorkloadInfo& workload, const PlanResult& plan_result);
  void count_charge(const WorkloadInfo& workload, const AdmissionPlan& plan, Time now);
  PlanResult weigh_in_turn(const WorkloadInfo& workload, Time now, Refusal* why);
  void seat(WorkloadId id, WorkloadInfo& workload, const AdmissionPlan& plan, Decisions& decisions);
  void promise(WorkloadId id, WorkloadInfo& workload, AdmissionPlan& plan, Time now,
               Decisions& decisions);
  void restrain(WorkloadInfo& victim, Time now);
  void evict(WorkloadInfo& workload, Eviction eviction, Time now, Decisions& decisions);
  void review_promises(Time now);

  // engine_time.cpp
  void note_departures(Time now);
  Time first_start(const WorkloadInfo& workload) const;
  void settle_start(WorkloadInfo& workload, const Progress& progress, Time now);
  void settle_end(WorkloadInfo& workload, Time now);
  void forget_times(WorkloadInfo& workload);
  void cancel_reservation(WorkloadId id);
  void replan(Time now, Decisions& decisions);
  void defragment(Time now, Decisions& decisions);

  // engine_preview.cpp and engine_remedies.cpp
  Preview preview_of(const AdmissionPlan& plan, Time now) const;
  void add_purchases(WorkloadId id, Time now, Preview& preview) const;
  std::optional<Refusal> refusal_on_empty_cluster(const WorkloadInfo& workload, Time now);
  std::optional<Suggestion> with_priority(const WorkloadInfo& workload,
                                          const PlanningWindow& planning_window) const;

  // engine_capacity.cpp
  bool lists_wants() const { return lists_wants_ || settings_.autoscaling.has_other_autoscaler; }
  Time shopping_due(Time now) const;
  void renew_purchases(Time now);
  void go_shopping(Time now, Decisions& decisions);
  void keep_purchases(std::vector<Reservation> purchases);
  const ScaleUpStatus* scale_up_status(WorkloadId id) const;

  Settings settings_;
  Ledger ledger_;
  Brake brake_{settings_.max_evicted};
  WorkloadId focus_ = WorkloadId::None;
  std::unique_ptr<Parts> parts_;

  std::map<SlotId, int32_t> nominations_;  // with the priority of each
  absl::btree_set<WorkloadId> promised_;
  absl::btree_set<WorkloadId> reprieved_;   // those that the brake keeps from release
  absl::btree_set<WorkloadId> unrepaired_;  // broken gangs that were just refused room
  absl::btree_set<WorkloadId> obstructed_;  // a later step of each could never start
  bool brake_moved_ = false;
  TimerQueue<WorkloadId> alarms_;
  TimerQueue<WorkloadId> overruns_;
  TimerQueue<WorkloadId> retries_;  // after a chronic setback
  Time impatient_at_ = kNever;      // when refused work may begin to evict
  Time now_ = {};                   // of the last decision
  size_t waiting_workloads_ = 0;
  uint64_t freed_slots_ = 0;
  uint64_t starts_ = 0;
  uint64_t demand_ = 0;  // goes up when work comes or goes, or the queues change

  // What events have left for the next `decide`.
  std::vector<WorkloadId> to_review_;
  absl::btree_set<WorkloadId> to_regroup_;  // broken gangs that an increment may make whole
  std::vector<std::pair<WorkloadId, Eviction>> orders_;
  NodeSet freed_;
  NodeSet contested_;
  NodeSet edited_;
  bool peers_contested_ = false;
  bool cluster_changed_ = false;
  absl::btree_set<PodId> departing_;
  bool wants_offer_ = false;
  bool holds_back_ = false;  // a reservation has refused somebody since the last offer

  NodeGroups node_groups_;
  std::map<WorkloadId, bool> requests_;
  ScaleUpPlan scale_up_plan_;
  StepRateLimiter shopping_allowance_{200'000};
  bool lists_wants_ = false;
  bool supply_changed_ = false;
  bool wants_shopping_ = false;

  // Explanations by line of the queue, until the next `decide`.
  absl::flat_hash_map<const void*, Refusal> explanations_;
  StepRateLimiter forecast_allowance_{30'000};
  bool forecast_is_old_ = true;
};

}  // namespace muster::engine
