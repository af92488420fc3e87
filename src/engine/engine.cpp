#include "engine/engine.h"

#include <algorithm>
#include <stdexcept>

#include "engine/admission/relocation.h"
#include "engine/cycle/scheduling_cycle.h"
#include "engine/explain/explainer.h"
#include "engine/scheduling_context.h"
#include "engine/scoring/scorer.h"
#include "engine/tracking/workload_tracker.h"

namespace muster::engine {
namespace {

const Scorer& scorer_named(const std::string& name) {
  const auto scorer = std::ranges::find(scorers(), name, &Scorer::name);
  if (scorer == scorers().end()) throw std::invalid_argument("there is no scorer " + name);
  return *scorer;
}

}  // namespace

// Each part is given only parts that are declared above it, so their dependencies have no cycle.
struct Engine::Parts {
  explicit Parts(Settings initial_settings) : settings(std::move(initial_settings)) {}

  // The model of the cluster, which planning reads and tries its changes on.
  const Settings settings;
  Ledger ledger;
  ClusterTracker cluster{ledger};
  Placer placer{ledger, cluster.topologies(), scorer_named(settings.scorer)};
  QuotaTracker quota_tracker{settings.usage_sharing};
  FlavorInjector flavor_injector;
  WorkloadStore workloads{ledger};
  CandidateIndex candidates{quota_tracker};
  QueueNodes queue_nodes{ledger};
  DisruptionBudgets budgets;
  RunTimes run_times;
  Brake brake{settings.max_evicted};
  StepBudget retry_budget{ledger};
  WorkloadId current_workload = WorkloadId::None;
  Time last_cycle = {};
  const SchedulingContext context{
      ledger,     placer,      quota_tracker, flavor_injector, workloads,
      candidates, queue_nodes, budgets,       run_times,       cluster.risky_nodes(),
      settings,   brake,       retry_budget,  current_workload};

  // The work that waits.
  SchedulingQueue queue{ledger, placer, quota_tracker, candidates, retry_budget, settings};
  Requeuer requeuer{ledger, workloads, quota_tracker, candidates, queue};
  Reservations reservations{context, queue};
  ScaleUpPlanner scale_up{context, workloads, cluster.topologies(), queue, reservations, requeuer};

  // The parts that follow events.
  ConflictDetector conflicts{ledger, workloads};
  PodTracker pods{ledger, workloads, budgets, reservations, conflicts, requeuer};
  SlotAssigner slots{context, workloads, pods, requeuer};
  RunTracker runs{ledger, workloads, run_times, reservations};
  WorkloadAccounting accounting{context, candidates, queue_nodes, requeuer};
  WorkloadReconciler reconciler{context,  workloads, brake, queue,      reservations,
                                requeuer, slots,     runs,  accounting, scale_up};
  WorkloadTracker tracker{context, workloads, reservations, slots, runs, accounting, reconciler};
  BrakeTracker brake_tracker{brake, workloads, cluster, reconciler};

  // The parts that decide, and explain.
  StartPlanner planner{context, reservations, pods.nominations()};
  Preemptor preemptor{workloads, quota_tracker, brake, pods, slots, reconciler, tracker};
  Regrouper regrouper{context, reservations};
  GangRecovery recovery{context, workloads, reservations, scale_up, reconciler};
  WorkloadStarter starter{context,   workloads,  queue,      reservations, requeuer,
                          slots,     accounting, reconciler, planner,      scale_up,
                          preemptor, regrouper,  recovery};
  const SchedulingCycle::Parts cycle{context,
                                     workloads,
                                     queue,
                                     reservations,
                                     requeuer,
                                     cluster,
                                     brake_tracker,
                                     pods,
                                     conflicts,
                                     runs,
                                     accounting.replacement_quota(),
                                     reconciler,
                                     preemptor,
                                     starter,
                                     scale_up,
                                     recovery};
  Explainer explainer{context, workloads, cluster.topologies(), queue, reservations,
                      planner, scale_up};
};

Engine::Engine(Settings settings) : parts_(std::make_unique<Parts>(std::move(settings))) {}

Engine::~Engine() = default;

void Engine::set_node(Node node) { on_node_changed(parts_->cluster.set_node(std::move(node))); }

void Engine::remove_node(const std::string& name) {
  on_node_changed(parts_->cluster.remove_node(name));
}

void Engine::on_node_changed(NodeId node) {
  if (node == kNone) return;
  parts_->reservations.node_changed(node);
  parts_->pods.on_node_changed(node);
}

void Engine::set_topology(Topology topology) { parts_->cluster.set_topology(std::move(topology)); }

void Engine::remove_topology(const std::string& name) { parts_->cluster.remove_topology(name); }

void Engine::set_namespace(const std::string& name, Labels labels) {
  parts_->cluster.set_namespace(name, std::move(labels));
}

void Engine::set_node_verdicts(const std::string& name,
                               const std::optional<NodeVerdicts>& verdicts) {
  for (const NodeId node : parts_->ledger.set_verdicts(name, verdicts)) {
    parts_->conflicts.suspect(node);
    parts_->reservations.node_changed(node);
    parts_->cluster.on_policy_changed();
  }
}

void Engine::set_node_groups(NodeGroups node_groups) {
  parts_->scale_up.set_node_groups(std::move(node_groups));
}

void Engine::set_provisioning_requests(std::map<WorkloadId, bool> requests,
                                       bool lists_unmet_demands) {
  parts_->scale_up.set_provisioning_requests(std::move(requests), lists_unmet_demands);
}

void Engine::set_assigned_pod(PodId pod, const AssignedPod& assigned) {
  parts_->pods.set_assigned(pod, assigned);
}

void Engine::remove_assigned_pod(PodId pod) { parts_->pods.remove_assigned(pod); }

void Engine::remove_duplicate_pod(PodId pod) { parts_->pods.remove_duplicate(pod); }

void Engine::set_workload(WorkloadId id, Workload workload) {
  parts_->tracker.set(id, std::move(workload));
}

void Engine::remove_workload(WorkloadId id) { parts_->tracker.remove(id); }

void Engine::set_missing_replicas(WorkloadId service, size_t replicas, Time now) {
  parts_->accounting.replacement_quota().set_replacements(service, replicas, now);
}

void Engine::restore_partial_gang(WorkloadId id, Time since, Time now) {
  parts_->tracker.restore_partial_gang(id, since, now);
}

void Engine::set_run_times(const std::string& runtime_key, std::vector<Duration> latest) {
  parts_->runs.set_run_times(runtime_key, std::move(latest));
}

void Engine::set_queues(QueueForest forest) {
  parts_->tracker.release_queues();
  parts_->queue.remove_queues();
  parts_->reservations.queues_changed();
  parts_->flavor_injector.clear_cache();
  parts_->quota_tracker.set_queues(std::move(forest), parts_->settings.fair_sharing);
  parts_->cluster.on_queues_changed();
}

void Engine::set_resource_quota(const std::string& name, std::map<std::string, Amount> headroom) {
  parts_->quota_tracker.set_resource_quota(name, std::move(headroom));
}

void Engine::set_disruption_budget(const std::string& name,
                                   std::optional<DisruptionBudget> budget) {
  if (budget) {
    parts_->budgets.insert_or_assign(name, std::move(*budget));
  } else {
    parts_->budgets.erase(name);
  }
}

DecayedUsage& Engine::decayed_usage() { return parts_->quota_tracker.decayed_usage(); }

void Engine::set_brake(const Pauses& pauses, const Brake::EvictionsByMinute& evictions,
                       Brake::Quarantine quarantine) {
  parts_->brake_tracker.set(pauses, evictions, std::move(quarantine), parts_->last_cycle);
}

void Engine::count_eviction(Amount thousandths, Time now) {
  parts_->brake.count_eviction(thousandths, now);
}

void Engine::request_eviction(WorkloadId id, Eviction why) {
  parts_->recovery.request_eviction(id, std::move(why));
}

bool Engine::has_eviction_requests() const { return parts_->recovery.has_requests(); }

Decisions Engine::decide(Time now, int64_t budget) {
  // A regrouping may make a partial gang whole, so it comes before anything is planned for the
  // gang.
  if (auto requests = parts_->regrouper.take_requests(); !requests.empty())
    return {.regroupings = std::move(requests), .next_deadline = now};
  parts_->last_cycle = now;
  parts_->explainer.on_cycle(now);
  return SchedulingCycle(parts_->cycle, now, budget).run();
}

const std::string* Engine::begin_bind(PodId pod) {
  const Slot* slot = parts_->pods.begin_bind(pod);
  if (!slot) return nullptr;
  parts_->regrouper.on_bind(*parts_->workloads.find(parts_->workloads.owner_of(*slot)));
  return &parts_->ledger.node(slot->node).name;
}

void Engine::bind_not_done(PodId pod) { parts_->pods.cancel_bind(pod); }

void Engine::bind_refused(PodId pod, std::string message, Time now) {
  if (WorkloadInfo* info = parts_->pods.cancel_bind(pod))
    WorkloadTracker::back_off_after_refused_bind(*info, std::move(message), now);
}

std::optional<Refusal> Engine::explain(WorkloadId id) { return parts_->explainer.explain(id); }

std::optional<Refusal> Engine::permanent_refusal(WorkloadId id, Time now) {
  return parts_->explainer.permanent_refusal(id, now);
}

std::optional<StartEstimate> Engine::estimate(WorkloadId id, Time now) {
  return parts_->explainer.estimate(id, now);
}

std::vector<Suggestion> Engine::suggestions(WorkloadId id, Time now) {
  return parts_->explainer.suggestions(id, now);
}

Preview Engine::preview(Workload workload, Time now, bool with_suggestions) {
  return parts_->explainer.preview(std::move(workload), now, with_suggestions);
}

bool Engine::has_capacity_for(const PodShape& shape, const std::string& queue) {
  return parts_->explainer.has_capacity_for(shape, queue);
}

bool Engine::can_move(WorkloadId id, const PodMove& move) {
  const WorkloadInfo* info = parts_->workloads.find(id);
  return info && may_leave_nodes(parts_->context, *info, move) &&
         fits_after_move(parts_->context, parts_->reservations, *info, move, parts_->last_cycle);
}

std::vector<RemovableNode> Engine::removable_nodes(std::span<const ScaleDownCandidates> groups,
                                                   MayMove may_move) {
  return plan_scale_down(parts_->context, topology(), groups, parts_->scale_up.needed_nodes(),
                         may_move);
}

const Workload* Engine::workload(WorkloadId id) const {
  const WorkloadInfo* info = parts_->workloads.find(id);
  return info ? &info->spec : nullptr;
}

const Admission* Engine::admission(WorkloadId id) const {
  const WorkloadInfo* info = parts_->workloads.find(id);
  return info ? info->admission.get() : nullptr;
}

const Eviction* Engine::eviction(WorkloadId id) const {
  const WorkloadInfo* info = parts_->workloads.find(id);
  return info ? info->eviction.get() : nullptr;
}

const Charges& Engine::charges(WorkloadId id) const {
  static const Charges none;
  const WorkloadInfo* info = parts_->workloads.find(id);
  const QuotaUsage* usage = info ? info->quota_usage.get() : nullptr;
  return usage && usage->is_current ? usage->charges : none;
}

std::pair<Time, StartKind> Engine::start_of(WorkloadId id) const {
  const WorkloadInfo* info = parts_->workloads.find(id);
  return info ? std::pair(info->started_at, info->start_kind)
              : std::pair(kNever, StartKind::Immediate);
}

Time Engine::end_of(WorkloadId id) const { return parts_->workloads.find(id)->expected_end; }

bool Engine::has_hold(WorkloadId id, int rank) const {
  const WorkloadInfo* info = parts_->workloads.find(id);
  return info && info->holds.contains(rank);
}

bool Engine::is_placed(PodId pod) const { return parts_->workloads.slot_of(pod) != nullptr; }

const Node* Engine::node_of(WorkloadId id, const Member& member) const {
  const NodeId node = parts_->workloads.node_of(*parts_->workloads.find(id), member);
  return node == kNone ? nullptr : &parts_->ledger.node(node);
}

const Node* Engine::node_of(PodId pod) const {
  const Slot* slot = parts_->workloads.slot_of(pod);
  return slot ? &parts_->ledger.node(slot->node) : nullptr;
}

DeviceAllocations Engine::devices_of(PodId pod) const {
  const Slot* slot = parts_->workloads.slot_of(pod);
  return slot ? slot->allocations : DeviceAllocations();
}

Amount Engine::eviction_cost(WorkloadId id) const {
  const WorkloadInfo* info = parts_->workloads.find(id);
  return info ? parts_->workloads.eviction_cost(*info) : 0;
}

Amount Engine::eviction_cost(std::span<const PodId> pods) const {
  AcceleratorCount count;
  for (const PodId pod : pods) {
    if (const Slot* slot = parts_->workloads.slot_of(pod)) count.add(slot->shape());
  }
  return count.thousandths();
}

const Ledger& Engine::ledger() const { return parts_->ledger; }

const QuotaForest& Engine::quotas() const { return parts_->quota_tracker.quotas(); }

const Brake& Engine::brake() const { return parts_->brake; }

std::span<const Reservation> Engine::reservations() const { return parts_->reservations.all(); }

const ScaleUpPlan& Engine::scale_up_plan() const { return parts_->scale_up.plan(); }

std::vector<Topology> Engine::topologies() const {
  return parts_->cluster.topologies().topologies();
}

const Topology* Engine::topology(const std::string& name) const {
  const TopologyTree* tree = parts_->cluster.topologies().with_levels({}, name);
  return tree ? &tree->topology() : nullptr;
}

const Topology& Engine::topology() const {
  return parts_->cluster.topologies().with_levels({})->topology();
}

uint64_t Engine::capacity_revision() const {
  return parts_->pods.freed_slots() + parts_->cluster.revision();
}

size_t Engine::waiting_workloads() const { return parts_->reconciler.waiting_workloads(); }

WorkloadId Engine::current_workload() const { return parts_->current_workload; }

}  // namespace muster::engine
