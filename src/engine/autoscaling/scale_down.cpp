#include "engine/autoscaling/scale_down.h"

#include <algorithm>
#include <map>

#include "engine/fit/node_removal.h"
#include "engine/ledger/transaction.h"
#include "engine/scheduling_context.h"

namespace muster::engine {
namespace {

constexpr int64_t kMaxScaleDownSteps = 500'000;

// A node that is idle or underused, and whose pods may all be evicted.
struct NodeToDrain {
  NodeId node = kNone;
  size_t group = 0;
  double utilization = 0;
  std::vector<SlotId> slots = {};  // the slots that must be moved
  const int* staying_in_rack = nullptr;
  const std::string* rack = nullptr;
};

std::string rack_of(const Node& node, const Topology& topology) {
  std::string path;
  for (const std::string& level : topology.levels) {
    const std::string* value = level == kHostnameLabel ? nullptr : node.labels.find(level);
    if (value) path += '/' + *value;
  }
  return path;
}

double utilization_of(const Ledger& ledger, NodeId node, std::span<const SlotId> slots) {
  const Resources& has = ledger.node(node).allocatable;
  const auto part = [&](Amount used, Amount whole) {
    return whole > 0 ? static_cast<double>(used) / static_cast<double>(whole) : 0;
  };
  if (const Amount cards = ledger.node(node).accelerators(); cards > 0)
    return 1 - part(ledger.free_resources().free_accelerators(node), cards);
  Resources used;
  for (const SlotId slot : slots) used.add(ledger.slot(slot).shape().requests);
  return std::max(part(used[kCpu], has[kCpu]), part(used[kMemory], has[kMemory]));
}

// One run of `plan_scale_down`. Each removal stays in the transaction, so later ones are checked
// against it.
class ScaleDownSimulation {
 public:
  ScaleDownSimulation(const SchedulingContext& context, std::span<const ScaleDownCandidates> groups,
                      NodeSet needed, MayMove may_move)
      : context_(context),
        groups_(groups),
        staying_(std::move(needed)),
        may_move_(may_move),
        disruptions_(context.budgets, context.ledger, context.workloads),
        transaction_(context.ledger) {}

  std::vector<RemovableNode> run(const Topology& topology) {
    std::vector<NodeToDrain> drainable = list_drainable();
    sort_by_rack(drainable, topology);
    for (const NodeId node : staying_) {
      if (context_.ledger.exists(node)) transaction_.add(block_node(node));
    }
    std::vector<int> gone(groups_.size());
    std::vector<RemovableNode> removable;
    for (const NodeToDrain& drained : drainable) {
      if (gone[drained.group] >= groups_[drained.group].max_removed ||
          staying_.contains(drained.node))
        continue;
      std::optional<std::vector<PodId>> pods = move_pods(drained);
      if (!pods) continue;
      ++gone[drained.group];
      removable.push_back(
          {drained.group, context_.ledger.node(drained.node).name, std::move(*pods)});
    }
    return removable;
  }

 private:
  std::vector<NodeToDrain> list_drainable() const {
    const Ledger& ledger = context_.ledger;
    std::vector<NodeToDrain> drainable;
    for (const ScaleDownCandidates& candidates : groups_) {
      for (const std::string& name : candidates.max_removed > 0 ? std::span(candidates.nodes)
                                                                : std::span<const std::string>()) {
        NodeToDrain drained{ledger.find_node(name),
                            static_cast<size_t>(&candidates - groups_.data())};
        if (drained.node == kNone || staying_.contains(drained.node)) continue;
        std::ranges::copy_if(ledger.slots_on(drained.node), std::back_inserter(drained.slots),
                             [&](SlotId slot) {
                               return !ledger.slot(slot).permanent && !ledger.slot(slot).leaving;
                             });
        if (!drained.slots.empty())
          drained.utilization = utilization_of(ledger, drained.node, drained.slots);
        const bool has_gpus = ledger.node(drained.node).accelerators() > 0;
        const bool is_underused = drained.utilization < (has_gpus ? candidates.min_gpu_utilization
                                                                  : candidates.min_utilization);
        if ((drained.slots.empty() || is_underused) && may_be_emptied(drained))
          drainable.push_back(std::move(drained));
      }
    }
    return drainable;
  }

  bool may_be_emptied(const NodeToDrain& drained) const {
    std::vector<PodToMove> pods;
    for (const SlotId id : drained.slots) {
      const Slot& slot = context_.ledger.slot(id);
      if (!is_movable(slot)) return false;
      pods.push_back({slot.pod, disruptions_.covers(*slot.profile)});
    }
    return may_move_(drained.node, pods);
  }

  bool is_movable(const Slot& slot) const {
    const WorkloadInfo* workload = context_.workloads.find(context_.workloads.owner_of(slot));
    const bool is_of_gang = workload && !workload->spec.root.minimum &&
                            (workload->spec.root.size() > 1 || workload->spec.is_increment() ||
                             !context_.workloads.increments_of(workload->id).empty());
    return slot.state == Slot::State::Bound && !is_of_gang &&
           (!workload || workload->spec.evictable);
  }

  void sort_by_rack(std::vector<NodeToDrain>& drainable, const Topology& topology) {
    if (drainable.empty()) return;
    const Ledger& ledger = context_.ledger;
    for (NodeId node = 0; node < ledger.node_limit(); ++node) {
      if (ledger.exists(node)) ++racks_[rack_of(ledger.node(node), topology)];
    }
    for (NodeToDrain& drained : drainable) {
      auto& [rack, staying] = *racks_.find(rack_of(ledger.node(drained.node), topology));
      --staying;
      drained.staying_in_rack = &staying;
      drained.rack = &rack;
    }
    std::ranges::sort(drainable, {}, [&](const NodeToDrain& one) {
      return std::tuple<bool, int, const std::string&, double, const std::string&>(
          !one.slots.empty(), *one.staying_in_rack, *one.rack, one.utilization,
          ledger.node(one.node).name);
    });
  }

  // Returns nothing if some pod fits nowhere else. The nodes that receive pods are no longer
  // removable.
  std::optional<std::vector<PodId>> move_pods(const NodeToDrain& drained) {
    if (!drained.slots.empty() && steps_ > kMaxScaleDownSteps) return std::nullopt;
    Workload all;
    for (const SlotId id : drained.slots) {
      const Slot& slot = context_.ledger.slot(id);
      all.root.members.push_back({.pod = slot.pod, .profile = slot.profile});
    }
    if (disruptions_.violated_with(all) > disruptions_.violated()) return std::nullopt;
    transaction_.add(block_for_removal(drained.node));
    for (const SlotId id : drained.slots) transaction_.release(id);
    const std::vector<NodeId> hosts = place_elsewhere(all.root.members);
    if (hosts.size() < drained.slots.size()) {
      for (size_t left = 1 + drained.slots.size() + hosts.size(); left > 0; --left)
        transaction_.undo_last();
      return std::nullopt;
    }
    for (const NodeId host : hosts) staying_.insert(host);
    disruptions_.count(all, 1);
    std::vector<PodId> pods;
    all.root.for_each_member([&](const Member& member) { pods.push_back(member.pod); });
    return pods;
  }

  // Returns the node of each pod that was placed. A pod with inter-pod terms may need another to go
  // first, so those are retried.
  std::vector<NodeId> place_elsewhere(std::vector<Member> members) {
    std::vector<NodeId> hosts;
    while (!members.empty()) {
      std::vector<Member> refused;
      for (const Member& member : members) {
        const Workload one{.root = {.members = {member}}};
        const Placement found = context_.placer.place(one, [](const Member&) { return kNone; });
        steps_ += 1 + found.steps;
        if (found.assignments.empty()) {
          if (member.profile->shape->inter_pod_terms.empty()) return hosts;
          refused.push_back(member);
          continue;
        }
        hosts.push_back(found.assignments[0].node);
        transaction_.add({.node = hosts.back(),
                          .profile = member.profile,
                          .allocations = found.assignments[0].allocations});
      }
      if (refused.size() == members.size()) break;
      members = std::move(refused);
    }
    return hosts;
  }

  const SchedulingContext& context_;
  std::span<const ScaleDownCandidates> groups_;
  NodeSet staying_;
  MayMove may_move_;
  DisruptionTracker disruptions_;
  Transaction transaction_;
  std::map<std::string, int> racks_;  // for each rack, the number of nodes that are sure to stay
  int64_t steps_ = 0;
};

}  // namespace

std::vector<RemovableNode> plan_scale_down(const SchedulingContext& context,
                                           const Topology& topology,
                                           std::span<const ScaleDownCandidates> groups,
                                           const NodeSet& needed, MayMove may_move) {
  return ScaleDownSimulation(context, groups, needed, may_move).run(topology);
}

}  // namespace muster::engine
