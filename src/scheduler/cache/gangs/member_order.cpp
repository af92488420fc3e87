#include "scheduler/cache/gangs/member_order.h"

#include <algorithm>

namespace muster::cache {
namespace {

// So high that an increment of which any pod runs goes before one of which none does.
constexpr double kWithoutNode = 1e7;

enum class MemberWait { Held, ForCapacity, ForPod, Avoided, Blocked, ForReplacement, Evicted };

}  // namespace

PodRecord* MemberOrder::pod_of(const Member& node_entry) const {
  const auto known = tree_.pods.find(node_entry.rank);
  return known != tree_.pods.end() && known->second->pod.live() ? known->second : nullptr;
}

bool MemberOrder::has_node(const Member& node_entry) const {
  const PodRecord* ground_truth = pod_of(node_entry);
  if (!ground_truth || !context_.engine.is_placed(ground_truth->id)) return false;
  return ground_truth->entry == &entry_ || !context_.engine.eviction(ground_truth->entry->id);
}

bool MemberOrder::is_healthy(const Member& node_entry) const {
  if (!has_node(node_entry)) return false;
  const PodRecord& ground_truth = *pod_of(node_entry);
  const dialects::Pod& pod = ground_truth.pod;
  const std::string& node = context_.engine.node_of(ground_truth.id)->name;
  const engine::Ledger& ledger = context_.engine.ledger();
  return ledger.exists(ledger.find_node(node)) && !context_.health.is_failing(node) &&
         !ground_truth.has_lost_readiness && !pod.has_unhealthy_device && !pod.cannot_start();
}

double MemberOrder::cost_with_node(const Member& node_entry) const {
  const PodRecord& ground_truth = *pod_of(node_entry);
  const bool is_in_quorum = ground_truth.entry == &entry_ && !ground_truth.is_surplus;
  return (is_in_quorum || ground_truth.running() ? 0 : 8) + (is_healthy(node_entry) ? 0 : 4) +
         (entry_.gang_state->avoided_ranks.contains(node_entry.rank) ? 2 : 0) +
         (is_in_quorum ? 0 : 1);
}

// At its start a gang keeps to the plan that it was admitted with, while its pods come one by one.
double MemberOrder::cost_without_node(const Member& node_entry) const {
  const PodRecord* ground_truth = pod_of(node_entry);
  const WorkloadId holder = ground_truth ? ground_truth->entry->id : entry_.id;
  MemberWait wait = ground_truth ? MemberWait::ForCapacity : MemberWait::ForPod;
  if (entry_.gang_state->avoided_ranks.contains(node_entry.rank)) wait = MemberWait::Avoided;
  if (context_.engine.has_hold(holder, node_entry.rank) &&
      (ground_truth || !entry_.gang_state->was_whole))
    wait = MemberWait::Held;
  if (ground_truth && ground_truth->blocker) wait = MemberWait::Blocked;
  if (!ground_truth && tree_.pods.contains(node_entry.rank)) wait = MemberWait::ForReplacement;
  if (ground_truth && context_.engine.is_placed(ground_truth->id)) wait = MemberWait::Evicted;
  return static_cast<int>(wait);
}

// A step is as good as its worst member.
IncrementKey MemberOrder::key_of(std::span<const Member* const> node_entries) const {
  double worst = 0;
  double unplaced = 0;
  for (const Member* node_entry : node_entries) {
    const bool is_placed = has_node(*node_entry);
    unplaced += is_placed ? 0 : 1;
    worst =
        std::max(worst, is_placed ? cost_with_node(*node_entry) : cost_without_node(*node_entry));
  }
  if (unplaced == 0) return {0, worst};
  return {1, kWithoutNode * unplaced / static_cast<double>(node_entries.size()) + worst};
}

}  // namespace muster::cache
