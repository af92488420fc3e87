#include "assembly/casting/growth.h"

#include <algorithm>

#include <fmt/format.h>

#include "assembly/workloads.h"
#include "model/overloaded.h"

namespace muster::assembly {
namespace {

using namespace dialects;

std::optional<Seats> seats_for(const Assembly& assembly, const Pod& pod) {
  if (assembly.job) return seats_in_job(assembly, pod);
  return assembly.group ? seats_in_group(assembly, pod) : seats_in_role(assembly, pod);
}

// Such a pod changes nothing about its workload's rights.
bool is_like_the_others(const GrowthRule& rule, const Pod& pod) {
  return rule.common == pod.spec.common && rule.queueing == pod.queueing &&
         rule.shape->requests == pod.spec.shape->requests;
}

// Returns false if the pod needs a position, and none is free.
bool take_position(GrowthRule& rule, const Seats& seats, RankRanges& ranks, PodRecord& record) {
  if (seats.count == 0)
    return rule.step == 1 && (!record.rank || rule.positions.insert(*record.rank).second);
  for (int position = seats.first; position < seats.first + seats.count; ++position) {
    if (!rule.positions.insert(position).second) continue;
    ranks.cover(seats.section, position + 1);
    record.rank = position;
    record.first_rank = ranks.offset(seats.section, position);
    return true;
  }
  return false;
}

Group& innermost(Group& group) {
  return group.children.empty() ? group : innermost(group.children[0]);
}

void take_template(const PodTemplate& before, PodTemplate& after) {
  if (before.labels == after.labels && before.common == after.common &&
      *before.shape == *after.shape)
    after = before;
}

// A gang that runs keeps the size that it started with, so a higher minimum changes nothing.
void take_size(const Framework& before, Framework& after) {
  for (size_t index = 0; index < std::min(before.roles.size(), after.roles.size()); ++index) {
    const Role& was = before.roles[index];
    Role& role = after.roles[index];
    take_template(was.pods, role.pods);
    if (!after.resizes || role.minimum < was.minimum) continue;
    role.replicas = was.replicas;
    role.minimum = was.minimum;
    role.completions = was.completions;
  }
}

void take_size(const Job& before, Job& after) {
  take_template(before.pods, after.pods);
  if (!after.queueing.elastic || after.is_gang() != before.is_gang() ||
      after.parallelism < before.parallelism || after.completions < before.completions)
    return;
  after.parallelism = before.parallelism;
  after.completions = before.completions;
}

void take_size(const PodGroup& before, PodGroup& after) { after.status = before.status; }

template <typename Type>
bool differs_only_in_size(const Type* before, Type after) {
  if (!before) return false;
  after.metadata.version = before->metadata.version;
  after.generation = before->generation;
  take_size(*before, after);
  return after == *before;
}

}  // namespace

bool is_settled(const Assembly& assembly) {
  return assembly.casting && assembly.casting->is_settled && !assembly.changed && !assembly.annex;
}

GrowthRule growth_rule(const Assembly& assembly, const Records& pods, int step, Group root) {
  const Pod& sample = pods[0]->pod;
  GrowthRule rule{seats_for(assembly, sample).value_or(Seats{}).section,
                  sample.spec.common,
                  sample.queueing,
                  sample.spec.shape,
                  std::move(root),
                  step};
  for (const PodRecord* record : pods) rule.positions.insert(*record->rank);
  return rule;
}

std::optional<Cast::Extra> grow(Assembly& assembly, PodRecord& record, const Stage& stage) {
  std::vector<GrowthRule>& rules = assembly.casting->growth;
  const std::optional<Seats> seats = seats_for(assembly, record.pod);
  const auto rule = std::ranges::find_if(rules, [&](const GrowthRule& one) {
    return seats && one.section == seats->section && is_like_the_others(one, record.pod);
  });
  if (rule == rules.end() || !take_position(*rule, *seats, assembly.casting->ranks, record))
    return std::nullopt;

  IncrementPods increment{.root = rule->root, .rule = static_cast<int>(rule - rules.begin())};
  Group& pod_set = innermost(increment.root);
  Cast::Extra extra{
      step_identity(assembly, pod_set.name, rule->step, record, record.rank.value_or(0)),
      {&record},
      {}};
  if (const Assembly* step = rule->step > 1 ? stage.find(extra.identity) : nullptr) {
    if (stage.engine.start_of(step->id).first != kNever) return std::nullopt;
    for (const auto& [id, other] : step->pods) extra.pods.push_back(other);
  }
  std::ranges::sort(extra.pods, {}, &PodRecord::rank);
  for (const PodRecord* one : extra.pods)
    pod_set.members.push_back(member_of(*one, one->rank.value_or(0) % rule->step));
  if (std::ssize(extra.pods) < rule->step)
    extra.annex.blocker = lack_of_step(std::ssize(extra.pods));
  extra.annex.increment = Boxed(std::move(increment));
  record.is_surplus = true;
  return extra;
}

bool shrink(PodRecord& record) {
  const Assembly& own = *record.assembly;
  if (!is_settled(*record.home) || !own.is_increment() || !own.is_lone_annex() ||
      !own.annex->increment->rule)
    return false;
  if (record.rank)
    record.home->casting->growth[*own.annex->increment->rule].positions.erase(*record.rank);
  return true;
}

bool keeps_quorum(const Assembly& assembly, const Object& owner) {
  return is_settled(assembly) &&
         std::visit(Overloaded{[&](const Job& job) {
                                 return differs_only_in_size(assembly.job.get(), job);
                               },
                               [&](const Framework& one) {
                                 return differs_only_in_size(assembly.framework.get(), one);
                               },
                               [&](const PodGroup& one) {
                                 return differs_only_in_size(assembly.group.get(), one);
                               },
                               [](const auto& /*other*/) { return false; }},
                    owner);
}

Identity step_identity(const Assembly& assembly, const std::string& pod_set, int step,
                       const PodRecord& record, int position) {
  if (step == 1) return lone_identity(record);
  const Identity& owner = *assembly.identity;
  return {owner.space, fmt::format("{}-{}-{}", owner.name, pod_set, position / step),
          Identity::Kind::PodGroup};
}

Blocker lack_of_step(int64_t present) {
  return {Blocker::Kind::Incomplete,
          fmt::format("waits for the other pods of its step: only {} exist", present)};
}

}  // namespace muster::assembly
