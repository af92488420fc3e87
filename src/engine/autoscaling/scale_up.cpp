#include "engine/autoscaling/scale_up.h"

#include <algorithm>
#include <queue>

#include "engine/autoscaling/node_estimator.h"
#include "engine/ledger/transaction.h"
#include "engine/pending/scheduling_queue.h"
#include "engine/reservations/future_view.h"
#include "model/settings.h"

namespace muster::engine {
namespace {

// Workloads beyond this budget get their nodes after those ahead of them have started.
constexpr int64_t kMaxScaleUpSteps = 1'000'000;
constexpr int64_t kStepsPerOption = 4;
constexpr int64_t kStepsPerWorkload = 50;
constexpr size_t kMaxScaleUpReservations = 256;

// Workloads that can start only in this order.
struct PendingSequence {
  std::vector<QueueEntry> entries = {};
  size_t next = 0;
  bool has_scaled_up = false;

  // A gang keeps the nodes that were added for it, except against a workload of higher priority.
  bool goes_after(const PendingSequence& other) const {
    const QueueEntry& mine = entries[next];
    const QueueEntry& theirs = other.entries[other.next];
    return std::tie(theirs.is_new, mine.priority, has_scaled_up, theirs) <
           std::tie(mine.is_new, theirs.priority, other.has_scaled_up, mine);
  }
};

// Only work that ends before a new node could be ready is worth waiting for.
Time horizon_of(const SchedulingContext& context, const NodeGroups& node_groups, Time now) {
  std::optional<Duration> shortest;
  for (const NodeGroup& group : node_groups.groups) {
    if (group.max_increase > 0)
      shortest = std::min(shortest.value_or(group.boot_time), group.boot_time);
  }
  return context.settings.autoscaling.models_pod_by_pod ? now : now + shortest.value_or(Duration{});
}

ClusterHeadroom cluster_headroom(const SchedulingContext& context, const NodeGroups& node_groups) {
  ClusterHeadroom left{context.settings.autoscaling.max_nodes,
                       context.settings.autoscaling.max_gpus};
  const auto count = [&](const Node& node, int64_t copies) {
    left.nodes -= copies;
    left.gpus -= copies * node.accelerators();
  };
  if (left.nodes == kMaxAmount && left.gpus == kMaxAmount) return left;
  for (NodeId node = 0; node < context.ledger.node_limit(); ++node)
    count(context.ledger.node(node), context.ledger.exists(node) ? 1 : 0);
  for (const NodeGroup& group : node_groups.groups)
    count(group.template_node, std::ssize(group.arrivals));
  return left;
}

// A workload that takes as many of the pods as fit, ignoring their gang and their queue.
Workload loose_pods_of(const Group& pods, const Workload& workload) {
  Workload loose{.name = workload.name, .root = {.minimum = 1}, .topology = workload.topology};
  pods.for_each_member([&](const Member& member) { loose.root.members.push_back(member); });
  return loose;
}

// One run of `plan_scale_up`. Each workload that is planned keeps its nodes and quota for the rest
// of the run, so later ones see only what is left.
class ScaleUpSimulation {
 public:
  ScaleUpSimulation(const SchedulingContext& context, std::span<const Reservation> reservations,
                    const ScaleUpInput& input, Time now)
      : context_(context),
        input_(input),
        now_(now),
        headroom_(cluster_headroom(context, input.node_groups)),
        templates_(context.ledger, input.node_groups, input.topologies),
        future_(context.ledger, context.quota_tracker, now) {
    for (const Reservation& one : reservations) {
      if (one.kind == Reservation::Kind::ScaleUp) {
        scaled_up_for_.insert(one.id);
      } else {
        ahead_.push_back(one);
      }
    }
    future_.go_to(horizon_of(context, input.node_groups, now));
  }

  ScaleUpPlan run(const SchedulingQueue& queue) {
    std::vector<PendingSequence> sequences = list_sequences(queue);
    const auto later = [](const PendingSequence* left, const PendingSequence* right) {
      return left->goes_after(*right);
    };
    std::priority_queue<PendingSequence*, std::vector<PendingSequence*>, decltype(later)> turns(
        later);
    for (PendingSequence& sequence : sequences) turns.push(&sequence);
    while (!turns.empty() && steps() < kMaxScaleUpSteps) {
      PendingSequence& sequence = *turns.top();
      turns.pop();
      const WorkloadInfo& workload = *context_.workloads.find(sequence.entries[sequence.next].id);
      if (plan_workload(workload)) {
        if (++sequence.next < sequence.entries.size()) turns.push(&sequence);
        continue;
      }
      const ScaleUpStatus status = result_.statuses[workload.id];
      for (const QueueEntry& entry : std::span(sequence.entries).subspan(sequence.next))
        result_.statuses[entry.id] = status;
    }
    result_.steps = steps();
    return std::move(result_);
  }

 private:
  int64_t steps() const { return steps_ + templates_.steps() + future_.steps(); }
  bool is_pod_by_pod() const { return context_.settings.autoscaling.models_pod_by_pod; }

  std::vector<PendingSequence> list_sequences(const SchedulingQueue& queue) {
    std::vector<PendingSequence> sequences;
    queue.for_each_queue([&](const ClassQueue& classes, bool strict) {
      const size_t first = sequences.size();
      classes.for_each_class([&](const EquivalenceClass& equivalence_class) {
        const bool has_scaled_up = scaled_up_for_.contains(equivalence_class.head().id);
        const WorkloadInfo& head = *context_.workloads.find(equivalence_class.head().id);
        if ((input_.only_renews && !has_scaled_up) || head.preemption || head.spec.is_remote())
          return;
        if (!strict || sequences.size() == first) sequences.emplace_back();
        sequences.back().has_scaled_up |= has_scaled_up;
        std::ranges::copy(equivalence_class.entries, std::back_inserter(sequences.back().entries));
        steps_ += 1 + std::ssize(equivalence_class.entries) / 8;
      });
      if (strict && sequences.size() > first)
        std::sort(sequences.back().entries.begin(), sequences.back().entries.end());
    });
    return sequences;
  }

  // Returns whether the workloads behind this one get their turn.
  bool plan_workload(const WorkloadInfo& workload) {
    std::optional<WorkloadInfo> loose;
    if (is_pod_by_pod())
      loose.emplace(loose_pods_of(workload.spec.root, workload.spec), workload.id);
    const auto own = std::ranges::find(ahead_, workload.id, &Reservation::id);
    const bool respects_reservations = !loose && workload.queue_handle->position.entry.is_new;
    NodeEstimator estimator(context_, templates_, loose ? *loose : workload,
                            {future_.time(),
                             {ahead_.begin(), respects_reservations ? own : ahead_.begin()},
                             workload.id});
    std::optional<AdmissionPlan> plan = estimator.try_as_is();
    const bool has_quota = estimator.has_quota();
    if (has_quota && !estimator.is_whole(plan)) scale_up_for(workload, estimator, plan);
    steps_ += kStepsPerWorkload + estimator.steps();
    if (!plan) return record_unmet(workload, has_quota);
    if (own != ahead_.end()) ahead_.erase(own);
    take(workload, *plan);
    return true;
  }

  std::span<const ExpansionOption> options_for(const WorkloadInfo& workload, bool with_scale_ups) {
    const EquivalenceClass& equivalence_class = workload.queue_handle->equivalence_class();
    const auto [known, added] = options_.try_emplace({&equivalence_class, with_scale_ups});
    if (added) {
      known->second = list_expansion_options(context_, templates_, workload,
                                             std::ssize(equivalence_class.entries), with_scale_ups);
      steps_ += kStepsPerOption * std::ssize(known->second);
    }
    return known->second;
  }

  void scale_up_for(const WorkloadInfo& workload, NodeEstimator& estimator,
                    std::optional<AdmissionPlan>& plan) {
    // Most of the workloads were planned before, and so their nodes are booting.
    std::span<const ExpansionOption> options = options_for(workload, false);
    std::optional<AdmissionPlan> better = estimator.try_options(options, headroom_, plan);
    if (!estimator.is_whole(better) && !input_.only_renews) {
      for (const ExpansionOption& option : options) templates_.try_with(*option.templates, 0);
      options = options_for(workload, true);
      better = estimator.try_options(options, headroom_, plan);
    }
    if (!better) return;
    plan = std::move(better);
    Duration boot_time{};
    for (const ExpansionOption& option : options) {
      if (option.templates->is_scale_up && option.templates->on_trial() > 0)
        boot_time = std::max(boot_time, option.templates->group->boot_time);
    }
    if (now_ + boot_time > future_.time() && !is_pod_by_pod() &&
        wait_until(now_ + boot_time, estimator, options, plan))
      return;
    for (const ExpansionOption& option : options) {
      if (option.templates->is_scale_up && option.templates->on_trial() > 0)
        record_scale_up(workload.id, options.subspan(&option - options.data()));
      option.templates->taken = option.templates->open;
    }
  }

  // Handles a group that boots more slowly than the fastest. Returns whether the work that ends by
  // `time` frees enough, so that no scale-up is needed.
  bool wait_until(Time time, NodeEstimator& estimator, std::span<const ExpansionOption> options,
                  std::optional<AdmissionPlan>& plan) {
    const auto& endings = context_.ledger.endings();
    const auto first = endings.upper_bound({future_.time(), kNone});
    if (first == endings.end() || first->first > time) return false;
    std::vector<int> tried_nodes;
    for (const ExpansionOption& option : options) {
      tried_nodes.push_back(option.templates->on_trial());
      templates_.try_with(*option.templates, 0);
    }
    Transaction ended(context_.ledger);
    for (auto next = first; next != endings.end() && next->first <= time; ++next, ++steps_)
      ended.release(next->second);
    if (std::optional<AdmissionPlan> later = estimator.try_as_is(); estimator.is_whole(later)) {
      plan = std::move(later);
      result_.next_deadline = std::min(result_.next_deadline, time);
      return true;
    }
    for (size_t index = 0; index < options.size(); ++index)
      templates_.try_with(*options[index].templates, tried_nodes[index]);
    return false;
  }

  // Records a scale-up of the first option. The second is the runner-up.
  void record_scale_up(WorkloadId id, std::span<const ExpansionOption> options) {
    const TemplateGroup& templates = *options[0].templates;
    const auto group = static_cast<size_t>(templates.group - input_.node_groups.groups.data());
    auto scale_up = std::ranges::find(result_.scale_ups, group, &ScaleUp::group);
    if (scale_up == result_.scale_ups.end()) {
      scale_up = result_.scale_ups.insert(scale_up, {group});
      if (options.size() > 1) {
        scale_up->reason = options[0].reason_over(options[1]);
        scale_up->runner_up = options[1].templates->group->name;
      }
    }
    scale_up->nodes += templates.on_trial();
    scale_up->workloads.push_back(id);
    headroom_.nodes -= templates.on_trial();
    headroom_.gpus -= templates.on_trial() * templates.group->template_node.accelerators();
  }

  void take(const WorkloadInfo& workload, const AdmissionPlan& plan) {
    const std::vector<ReservedSlot> slots = reserved_slots_of(plan.preemption.placement);
    ScaleUpStatus status{.kind = ScaleUpStatus::Kind::Booting, .start = now_};
    std::vector<ReservedSlot> real;
    NodeId last = kNone;
    for (const ReservedSlot& reserved : slots) {
      if (!context_.ledger.is_hypothetical(reserved.node)) {
        real.push_back(reserved);
      } else if (std::exchange(last, reserved.node) != reserved.node) {
        ++status.nodes;
        status.start = std::max(status.start, templates_.arrival_of(reserved.node, now_));
        const std::string& group = templates_.group_of(reserved.node).group->name;
        if (std::ranges::count(status.groups, group) == 0) status.groups.push_back(group);
      }
    }
    const bool spans_nodes = slots.front().node != slots.back().node;
    keep(workload, std::move(real), plan,
         spans_nodes && (status.nodes > 0 || scaled_up_for_.contains(workload.id)), status.start);
    if (status.nodes > 0) {
      result_.statuses[workload.id] = std::move(status);
    } else if (future_.time() > now_) {
      result_.next_deadline = std::min(result_.next_deadline, future_.time());
    }
    charge(workload, slots, plan);
  }

  // Nodes arrive one by one, so a gang that needs several reserves them, or smaller workloads would
  // take the first.
  void keep(const WorkloadInfo& workload, std::vector<ReservedSlot> slots,
            const AdmissionPlan& plan, bool reserves, Time start) {
    for (const ReservedSlot& reserved : slots) result_.needed.insert(reserved.node);
    if (!reserves || !workload.awaits_first_placement || workload.spec.root.minimum ||
        is_pod_by_pod() || result_.reservations.size() == kMaxScaleUpReservations)
      return;
    result_.reservations.push_back({.id = workload.id,
                                    .kind = Reservation::Kind::ScaleUp,
                                    .start = start,
                                    .slots = std::move(slots),
                                    .charges = plan.charges,
                                    .borrows = plan.preemption.borrowing_height > 0});
  }

  void charge(const WorkloadInfo& workload, std::span<const ReservedSlot> slots,
              const AdmissionPlan& plan) {
    QuotaUsage usage{.charges = plan.charges};
    if (!plan.charges.empty()) {
      usage.usage_limits = workload.spec.queue_binding->usage_limits;
      usage.resource_quotas =
          pending_resource_quota_use(workload.spec, [](const Member&) { return true; });
    }
    future_.occupy(slots, std::move(usage));
  }

  // Another autoscaler may still find nodes for the workload, so it keeps its quota from those
  // behind it.
  bool record_unmet(const WorkloadInfo& workload, bool has_quota) {
    ScaleUpStatus& status = result_.statuses[workload.id];
    status.kind = has_quota ? ScaleUpStatus::Kind::NoGroup : ScaleUpStatus::Kind::NoQuota;
    const auto request = input_.requests.find(workload.id);
    if (!has_quota || !input_.lists_unmet_demands) return false;
    const std::optional<AdmissionPlan> plan =
        AdmissionPlanner(context_, workload).plan_quota_only();
    if (!plan) return false;
    if (workload.awaits_first_placement)
      result_.unmet_demands.push_back(
          {workload.id, plan->admission ? std::optional(*plan->admission) : std::nullopt});
    std::vector<ReservedSlot> slots;
    if (request != input_.requests.end()) status.kind = ScaleUpStatus::Kind::Requested;
    if (request != input_.requests.end() && request->second) {
      slots = gather(plan->spec ? *plan->spec : workload.spec);
      keep(workload, slots, *plan, true, now_);
    }
    charge(workload, slots, *plan);
    return true;
  }

  // Nothing says which nodes another autoscaler adds for the workload, so it reserves all that it
  // can use.
  std::vector<ReservedSlot> gather(const Workload& workload) {
    std::vector<ReservedSlot> slots;
    Transaction placed(context_.ledger);
    workload.root.for_each_pod_set([&](const Group& pod_set) {
      Workload loose = loose_pods_of(pod_set, workload);
      loose.root.topology_request = pod_set.topology_request;
      loose.root.topology_request.slices.clear();
      const Placement placement = context_.placer.place(loose, [](const Member&) { return kNone; });
      steps_ += placement.steps;
      for (const ReservedSlot& reserved : reserved_slots_of(placement)) {
        placed.add({.node = reserved.node, .profile = reserved.profile});
        if (!context_.ledger.is_hypothetical(reserved.node)) slots.push_back(reserved);
      }
    });
    std::ranges::stable_sort(slots, {}, &ReservedSlot::node);
    return slots;
  }

  const SchedulingContext& context_;
  const ScaleUpInput& input_;
  Time now_;
  ClusterHeadroom headroom_;
  TemplateNodes templates_;
  FutureView future_;  // declared after `templates_`, because it puts slots on those nodes
  std::vector<Reservation> ahead_;
  absl::btree_set<WorkloadId> scaled_up_for_;
  absl::flat_hash_map<std::pair<const EquivalenceClass*, bool>, std::vector<ExpansionOption>>
      options_;
  ScaleUpPlan result_;
  int64_t steps_ = 0;
};

}  // namespace

ScaleUpPlan plan_scale_up(const SchedulingContext& context, const SchedulingQueue& queue,
                          std::span<const Reservation> reservations, const ScaleUpInput& input,
                          Time now) {
  return ScaleUpSimulation(context, reservations, input, now).run(queue);
}

}  // namespace muster::engine
