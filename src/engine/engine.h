#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engine/autoscaling/scale_down.h"
#include "engine/autoscaling/scale_up.h"
#include "engine/brake.h"
#include "engine/decisions.h"
#include "engine/ledger/ledger.h"
#include "engine/pod_move.h"
#include "engine/quota/decayed_usage.h"
#include "engine/quota/quota_forest.h"
#include "engine/refusal.h"
#include "engine/reservations/reservation.h"
#include "model/settings.h"
#include "model/workload.h"

namespace muster::engine {

// Makes every scheduling decision. It has no clock, thread or I/O, so the same events always give
// the same decisions.
//
// The caller reports events in any order, calls `decide`, carries out the Decisions, and reports
// what came of them as further events. Events only record facts. Questions are answered from the
// state that the last `decide` left, so call `decide` after any event before asking one.
//
// This class only routes calls to its parts. To read how a decision is made, start at
// cycle/scheduling_cycle.cpp.
class Engine {
 public:
  // Throws std::invalid_argument if the settings name a scorer that does not exist.
  explicit Engine(Settings settings);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  // Events about the cluster.

  void set_node(Node node);
  void remove_node(const std::string& name);
  void set_topology(Topology topology);
  void remove_topology(const std::string& name);
  void set_namespace(const std::string& name, Labels labels);
  // Sets the filters and scores of one policy or extender, or with nullopt withdraws them.
  void set_node_verdicts(const std::string& name, const std::optional<NodeVerdicts>& verdicts);
  void set_node_groups(NodeGroups node_groups);
  // `requests` has the workloads for which another autoscaler was asked, and whether it has agreed.
  // With `lists_unmet_demands`, the scale-up plan lists the workloads that it could be asked for.
  void set_provisioning_requests(std::map<WorkloadId, bool> requests, bool lists_unmet_demands);

  // Events about pods and workloads.

  // Reports a pod of any scheduler that is bound, terminating or nominated.
  void set_assigned_pod(PodId pod, const AssignedPod& assigned);
  // The pod takes no capacity any more, and will not unless it is given a node again.
  void remove_assigned_pod(PodId pod);
  // Removes a pod of no workload whose capacity a bound pod takes too, so that nothing is freed.
  void remove_duplicate_pod(PodId pod);
  void set_workload(WorkloadId id, Workload workload);
  void remove_workload(WorkloadId id);
  // How many replicas of a service are gone and not yet replaced. Their quota is kept for a moment.
  void set_missing_replicas(WorkloadId service, size_t replicas, Time now);
  // For a gang that was partial before the first decision, so that its timeout does not restart.
  void restore_partial_gang(WorkloadId id, Time since, Time now);
  // Sets how long the latest workloads with this key have run; an empty list forgets the key.
  void set_run_times(const std::string& runtime_key, std::vector<Duration> latest);

  // Events about quota and policy.

  void set_queues(QueueForest forest);
  // Sets what is left under a ResourceQuota, by resource; an empty map removes the quota.
  void set_resource_quota(const std::string& name, std::map<std::string, Amount> headroom);
  void set_disruption_budget(const std::string& name, std::optional<DisruptionBudget> budget);
  // The history for fair sharing, which the caller stores and restores.
  DecayedUsage& decayed_usage();
  void set_brake(const Pauses& pauses, const Brake::EvictionsByMinute& evictions,
                 Brake::Quarantine quarantine);
  // Counts an eviction that a controller has decided on against the cap. Ask the brake first.
  void count_eviction(Amount thousandths, Time now);
  // Has the next decision evict the whole workload, if the brake allows that.
  void request_eviction(WorkloadId id, Eviction why);
  bool has_eviction_requests() const;

  // Deciding, and binding.

  // Runs one scheduling cycle. It stops after about `budget` steps, and then asks to be called
  // again at once.
  Decisions decide(Time now, int64_t budget);
  // Returns the node to bind the pod to, or null if the plan was withdrawn. From here on the pod
  // keeps its slot until it is seen bound or gone, or until one of the two calls below.
  const std::string* begin_bind(PodId pod);
  // The bind is known not to have happened. The pod is planned again, since time has passed.
  void bind_not_done(PodId pod);
  // The API server has refused the bind. The workload waits with this message, and is tried again
  // after a backoff.
  void bind_refused(PodId pod, std::string message, Time now);

  // Questions that run a search.

  // Why members of the workload have no node; nothing if all have one, or are about to.
  std::optional<Refusal> explain(WorkloadId id);
  // Why the workload would not start even with all nodes and quota free; nothing if it would, or
  // is not pending.
  std::optional<Refusal> permanent_refusal(WorkloadId id, Time now);
  // When the workload will start. Nothing if it does not wait, or if it came after the last
  // forecast and the next is not yet due.
  std::optional<StartEstimate> estimate(WorkloadId id, Time now);
  // Changes that would start the workload now. None if it is not pending, or only waits its turn.
  std::vector<Suggestion> suggestions(WorkloadId id, Time now);
  // What would become of a workload that has no pods, and that the engine does not have.
  Preview preview(Workload workload, Time now, bool with_suggestions);
  // Whether some node, and the queue if there is one, could take one such pod now.
  bool has_capacity_for(const PodShape& shape, const std::string& queue);
  // Whether running members could move to other nodes, within their disruption budgets and the
  // topology that the rest of the workload is in.
  bool can_move(WorkloadId id, const PodMove& move);
  // The candidates that neither running nor waiting work needs.
  std::vector<RemovableNode> removable_nodes(std::span<const ScaleDownCandidates> groups,
                                             MayMove may_move);

  // The state of one workload or pod. Each pointer is null when there is no such thing.

  const Workload* workload(WorkloadId id) const;
  const Admission* admission(WorkloadId id) const;
  const Eviction* eviction(WorkloadId id) const;
  // The quota that an admitted workload is charged at present; none for any other workload.
  const Charges& charges(WorkloadId id) const;
  // When and how the workload got its nodes; kNever if it has none.
  std::pair<Time, StartKind> start_of(WorkloadId id) const;
  // When the workload, which must exist, is expected to have left its nodes.
  Time end_of(WorkloadId id) const;
  // Whether a node is held for the member of this rank.
  bool has_hold(WorkloadId id, int rank) const;
  // Whether the pod has a node, if only in a plan.
  bool is_placed(PodId pod) const;
  // The node that a member has, or that is held for it. The workload must exist.
  const Node* node_of(WorkloadId id, const Member& member) const;
  const Node* node_of(PodId pod) const;
  DeviceAllocations devices_of(PodId pod) const;
  // The thousandths of an accelerator that an eviction would count against the brake's cap.
  Amount eviction_cost(WorkloadId id) const;
  Amount eviction_cost(std::span<const PodId> pods) const;

  // The state of the whole.

  const Ledger& ledger() const;
  const QuotaForest& quotas() const;
  const Brake& brake() const;
  std::span<const Reservation> reservations() const;
  const ScaleUpPlan& scale_up_plan() const;
  std::vector<Topology> topologies() const;
  // Null if there is no such Topology.
  const Topology* topology(const std::string& name) const;
  // The topology for work that names no level. It has no levels while the cluster has no Topology.
  const Topology& topology() const;
  // Goes up whenever more may fit than before.
  uint64_t capacity_revision() const;
  size_t waiting_workloads() const;
  // The workload that is being planned at this moment, or was when an exception was thrown.
  WorkloadId current_workload() const;

 private:
  struct Parts;

  void on_node_changed(NodeId node);

  std::unique_ptr<Parts> parts_;
};

}  // namespace muster::engine
