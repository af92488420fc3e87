#include "scheduler/cache/gangs/member_order.h"

#include <algorithm>

namespace muster::cache {
namespace {

// High enough that an increment with any placed pod sorts before an increment with none.
constexpr double kWithoutNode = 1e7;

// Why a member has no node, from the best candidate for the quorum to the worst.
enum class MemberWait { Held, ForCapacity, ForPod, Avoided, Blocked, ForReplacement, Evicted };

}  // namespace

PodRecord* MemberOrder::pod_of(const Member& member) const {
  const auto known = tree_.pods.find(member.rank);
  return known != tree_.pods.end() && known->second->pod.live() ? known->second : nullptr;
}

bool MemberOrder::has_node(const Member& member) const {
  const PodRecord* record = pod_of(member);
  if (!record || !context_.engine.is_placed(record->id)) return false;
  return record->entry == &entry_ || !context_.engine.eviction(record->entry->id);
}

bool MemberOrder::is_healthy(const Member& member) const {
  if (!has_node(member)) return false;
  const PodRecord& record = *pod_of(member);
  const dialects::Pod& pod = record.pod;
  const std::string& node = context_.engine.node_of(record.id)->name;
  const engine::Ledger& ledger = context_.engine.ledger();
  return ledger.exists(ledger.find_node(node)) && !context_.health.is_failing(node) &&
         !record.has_lost_readiness && !pod.has_unhealthy_device && !pod.cannot_start();
}

double MemberOrder::cost_with_node(const Member& member) const {
  const PodRecord& record = *pod_of(member);
  const bool is_in_quorum = record.entry == &entry_ && !record.is_surplus;
  return (is_in_quorum || record.running() ? 0 : 8) + (is_healthy(member) ? 0 : 4) +
         (entry_.gang_state->avoided_ranks.contains(member.rank) ? 2 : 0) + (is_in_quorum ? 0 : 1);
}

// While a starting gang's pods arrive one by one, members with a hold come first, so that the gang
// keeps to the plan that it was admitted with.
double MemberOrder::cost_without_node(const Member& member) const {
  const PodRecord* record = pod_of(member);
  const WorkloadId holder = record ? record->entry->id : entry_.id;
  MemberWait wait = record ? MemberWait::ForCapacity : MemberWait::ForPod;
  if (entry_.gang_state->avoided_ranks.contains(member.rank)) wait = MemberWait::Avoided;
  if (context_.engine.has_hold(holder, member.rank) && (record || !entry_.gang_state->was_whole))
    wait = MemberWait::Held;
  if (record && record->blocker) wait = MemberWait::Blocked;
  if (!record && tree_.pods.contains(member.rank)) wait = MemberWait::ForReplacement;
  if (record && context_.engine.is_placed(record->id)) wait = MemberWait::Evicted;
  return static_cast<int>(wait);
}

// A step costs as much as its worst member.
IncrementKey MemberOrder::key_of(std::span<const Member* const> members) const {
  double worst = 0;
  double unplaced = 0;
  for (const Member* member : members) {
    const bool is_placed = has_node(*member);
    unplaced += is_placed ? 0 : 1;
    worst = std::max(worst, is_placed ? cost_with_node(*member) : cost_without_node(*member));
  }
  if (unplaced == 0) return {0, worst};
  return {1, kWithoutNode * unplaced / static_cast<double>(members.size()) + worst};
}

}  // namespace muster::cache
