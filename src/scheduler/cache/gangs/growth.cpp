#include "scheduler/cache/gangs/growth.h"

#include <algorithm>

#include <fmt/format.h>

#include "scheduler/cache/pod_sets.h"

namespace muster::cache {
namespace {

using namespace dialects;

// Whether the pod matches the pod set's other pods, and so cannot change the workload's priority,
// queue or protection.
bool is_like_the_others(const GrowthRule& rule, const Pod& pod) {
  return rule.common == pod.spec.common && rule.queue_request == pod.queue_request &&
         rule.shape->requests == pod.spec.shape->requests;
}

// Gives the pod a position in its pod set. Returns false if it needs one and none is free.
bool take_position(GrowthRule& rule, const PositionRange& positions, RankRanges& ranks,
                   PodRecord& record) {
  if (positions.count == 0)
    return rule.step == 1 && (!record.rank || rule.positions.insert(*record.rank).second);
  for (int position = positions.first; position < positions.first + positions.count; ++position) {
    if (!rule.positions.insert(position).second) continue;
    ranks.cover(positions.role, position + 1);
    record.rank = position;
    record.first_rank = ranks.offset(positions.role, position);
    return true;
  }
  return false;
}

Group& innermost(Group& group) {
  return group.children.empty() ? group : innermost(group.children[0]);
}

}  // namespace

bool is_stable(const WorkloadEntry& entry) {
  return entry.gang_state && entry.gang_state->is_stable && !entry.is_dirty && !entry.as_child;
}

GrowthRule growth_rule(const WorkloadEntry& entry, const PodRecords& pods, int step, Group root) {
  const Pod& sample = pods[0]->pod;
  GrowthRule rule{entry.owner->positions_of(entry, sample).value_or(PositionRange{}).role,
                  sample.spec.common,
                  sample.queue_request,
                  sample.spec.shape,
                  std::move(root),
                  step};
  for (const PodRecord* record : pods) rule.positions.insert(*record->rank);
  return rule;
}

std::optional<GangSplit::Child> grow(WorkloadEntry& entry, PodRecord& record,
                                     const SplitContext& context) {
  std::vector<GrowthRule>& rules = entry.gang_state->growth_rules;
  const std::optional<PositionRange> positions = entry.owner->positions_of(entry, record.pod);
  const auto rule = std::ranges::find_if(rules, [&](const GrowthRule& one) {
    return positions && one.role == positions->role && is_like_the_others(one, record.pod);
  });
  if (rule == rules.end() || !take_position(*rule, *positions, entry.gang_state->ranks, record))
    return std::nullopt;

  IncrementPods increment{.root = rule->root, .rule = static_cast<int>(rule - rules.begin())};
  Group& pod_set = innermost(increment.root);
  GangSplit::Child child{
      step_key(entry, pod_set.name, rule->step, record, record.rank.value_or(0)), {&record}, {}};
  if (const WorkloadEntry* step = rule->step > 1 ? context.find(child.key) : nullptr) {
    if (context.engine.start_of(step->id).first != kNever) return std::nullopt;
    for (const auto& [id, other] : step->pods) child.pods.push_back(other);
  }
  std::ranges::sort(child.pods, {}, &PodRecord::rank);
  for (const PodRecord* one : child.pods)
    pod_set.members.push_back(member_of(*one, one->rank.value_or(0) % rule->step));
  if (std::ssize(child.pods) < rule->step)
    child.spec.blocker = incomplete_step(std::ssize(child.pods));
  child.spec.increment = CopyOnWrite(std::move(increment));
  record.is_surplus = true;
  return child;
}

bool shrink(PodRecord& record) {
  const WorkloadEntry& own = *record.entry;
  if (!is_stable(*record.root_owner) || !own.is_increment() || !own.is_single_pod_child() ||
      !own.as_child->increment->rule)
    return false;
  if (record.rank)
    record.root_owner->gang_state->growth_rules[*own.as_child->increment->rule].positions.erase(
        *record.rank);
  return true;
}

bool keeps_quorum(const WorkloadEntry& entry, const Object& owner) {
  return is_stable(entry) && entry.owner->keeps_quorum(owner);
}

void share_equal_template(const PodTemplate& before, PodTemplate& after) {
  if (before.labels == after.labels && before.common == after.common &&
      *before.shape == *after.shape)
    after = before;
}

WorkloadKey step_key(const WorkloadEntry& entry, const std::string& pod_set, int step,
                     const PodRecord& record, int position) {
  if (step == 1) return single_pod_key(record);
  const WorkloadKey& owner = *entry.key;
  return {owner.ns, fmt::format("{}-{}-{}", owner.name, pod_set, position / step),
          WorkloadKey::Kind::PodGroup};
}

Blocker incomplete_step(int64_t present) {
  return {Blocker::Kind::Incomplete,
          fmt::format("waits for the other pods of its step: only {} exist", present)};
}

}  // namespace muster::cache
