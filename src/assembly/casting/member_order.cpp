#include "assembly/casting/member_order.h"

#include <algorithm>

namespace muster::assembly {
namespace {

// So high that an increment of which any pod runs goes before one of which none does.
constexpr double kWithoutNode = 1e7;

enum class Wait { Held, ForRoom, ForPod, Avoided, Hindered, ForReplacement, Evicted };

}  // namespace

PodRecord* MemberOrder::pod_of(const Member& member) const {
  const auto known = tree_.pods.find(member.rank);
  return known != tree_.pods.end() && known->second->pod.live() ? known->second : nullptr;
}

bool MemberOrder::has_node(const Member& member) const {
  const PodRecord* record = pod_of(member);
  if (!record || !stage_.engine.placed(record->id)) return false;
  return record->assembly == &assembly_ || !stage_.engine.eviction(record->assembly->id);
}

bool MemberOrder::is_healthy(const Member& member) const {
  if (!has_node(member)) return false;
  const PodRecord& record = *pod_of(member);
  const dialects::Pod& pod = record.pod;
  const std::string& node = stage_.engine.node_of(record.id)->name;
  const engine::Ledger& ledger = stage_.engine.ledger();
  return ledger.exists(ledger.find_node(node)) && !stage_.health.is_failing(node) &&
         !record.has_lost_readiness && !pod.has_unhealthy_device && !pod.cannot_start();
}

double MemberOrder::cost_with_node(const Member& member) const {
  const PodRecord& record = *pod_of(member);
  const bool is_in_quorum = record.assembly == &assembly_ && !record.is_surplus;
  return (is_in_quorum || record.running() ? 0 : 8) + (is_healthy(member) ? 0 : 4) +
         (assembly_.casting->avoided.contains(member.rank) ? 2 : 0) + (is_in_quorum ? 0 : 1);
}

// At its start a gang keeps to the plan that it was admitted with, while its pods come one by one.
double MemberOrder::cost_without_node(const Member& member) const {
  const PodRecord* record = pod_of(member);
  const WorkloadId holder = record ? record->assembly->id : assembly_.id;
  Wait wait = record ? Wait::ForRoom : Wait::ForPod;
  if (assembly_.casting->avoided.contains(member.rank)) wait = Wait::Avoided;
  if (stage_.engine.holds_room(holder, member.rank) && (record || !assembly_.casting->was_whole))
    wait = Wait::Held;
  if (record && record->hindrance) wait = Wait::Hindered;
  if (!record && tree_.pods.contains(member.rank)) wait = Wait::ForReplacement;
  if (record && stage_.engine.placed(record->id)) wait = Wait::Evicted;
  return static_cast<int>(wait);
}

// A step is as good as its worst member.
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

}  // namespace muster::assembly
