#include "assembly/casting/increments.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "assembly/casting/anchors.h"
#include "assembly/casting/growth.h"
#include "assembly/workloads.h"

namespace muster::assembly {
namespace {

using MemberSpan = std::span<const Member* const>;

template <typename Edit>
void edit_members(Group& group, const Edit& edit) {
  for (Member& member : group.members) edit(member);
  for (Group& child : group.children) edit_members(child, edit);
}

// A Workload has quota for so many pods of each pod set, whatever else would meet the minimums.
void keep_to_admission(const Assembly& assembly, Group& group) {
  bool is_admitted = false;
  group.for_each_pod_set(
      [&](const Group& set) { is_admitted |= admitted_pods(assembly, set.name) > 0; });
  if (group.quorum->is_optional && !is_admitted) return;
  const int pods =
      std::min(admitted_pods(assembly, group.name), static_cast<int>(group.members.size()));
  group.quorum = Boxed(Quorum{.pods = pods, .step = group.quorum->step});
  for (Group& child : group.children) keep_to_admission(assembly, child);
}

bool is_proper_part(const MemberList& part, const MemberList& whole) {
  if (part.size() >= whole.size()) return false;
  absl::flat_hash_set<int> ranks;
  for (const Member* member : whole) ranks.insert(member->rank);
  return std::ranges::all_of(part, [&](const Member* one) { return ranks.contains(one->rank); });
}

std::optional<Blocker> stop_of(const Assembly& assembly) {
  const dialects::WorkloadObject* record = assembly.record;
  const bool stops =
      assembly.submission()->suspended ||
      (record && (!record->terms.active || (record->status.admission && record->evicted())));
  if (!stops) return std::nullopt;
  return Blocker{Blocker::Kind::Held,
                 fmt::format("is a part of {}, which is stopped", assembly.identity->name)};
}

class Divider {
 public:
  Divider(Assembly& assembly, GangTree tree, const Stage& stage, Cast& cast)
      : assembly_(assembly), tree_(std::move(tree)), stage_(stage), cast_(cast) {}

  void run() {
    select();
    const bool runs = std::ranges::any_of(tree_.pods | std::views::values, &PodRecord::running);
    if (runs || selection_.quorum.empty()) {
      const Anchors anchors(tree_.root, selection_.quorum, order_, stage_.engine);
      add_increments(anchors);
      anchors.add_to(tree_.root);
    } else {
      if (selection_.has_choice && !assembly_.recorded_admission())
        cast_.gang.tree = Boxed(tree_.root);
      cast_.awaits_bind = true;
    }
    assembly_.casting->was_whole = runs && (assembly_.casting->was_whole || is_placed(selection_));
    take_quorum();
  }

 private:
  QuorumSelection select_in(const Group& tree) const {
    return select_quorum(tree, [&](MemberSpan members) { return order_.key_of(members); });
  }

  bool have_nodes(MemberSpan members) const {
    return std::ranges::all_of(members, [&](const Member* one) { return order_.has_node(*one); });
  }

  bool is_placed(const QuorumSelection& selection) const {
    return selection.is_complete && have_nodes(selection.quorum);
  }

  void select() {
    selection_ = select_in(tree_.root);
    if (!assembly_.recorded_admission()) return;
    is_covered_ = is_placed(selection_);
    Group admitted = tree_.root;
    if (const std::vector<Allotment>& sets = assembly_.recorded_admission()->pod_sets;
        sets.size() == 1 && admitted.children.empty() && !assembly_.framework)
      admitted.name = sets[0].pod_set;
    keep_to_admission(assembly_, admitted);
    // Bare pods that it was not admitted with have replaced its own, so it must be queued again.
    const MemberList paid_for = select_in(admitted).quorum;
    if (assembly_.group && !is_covered_ && paid_for.size() < selection_.quorum.size()) return;
    // Its minimum has been lowered, or some of it has succeeded.
    if (is_covered_ && is_proper_part(selection_.quorum, paid_for)) {
      tree_.root.name = admitted.name;
      return;
    }
    tree_.root = std::move(admitted);
    selection_ = select_in(tree_.root);
  }

  void take_quorum() {
    for (const auto& [rank, record] : tree_.pods) record->is_surplus = true;
    for (const auto& [record, pod_set] : tree_.unplanned) record->is_surplus = true;
    Workload& gang = cast_.gang;
    gang.root = subtree_with(tree_.root, selection_.quorum);
    edit_members(gang.root, [&](Member& member) {
      if (tree_.pods.contains(member.rank)) tree_.pods[member.rank]->is_surplus = false;
      if (const PodRecord* record = order_.pod_of(member)) heed_hindrance(gang, *record);
      // Increments of other pod sets meet the minimums without it.
      member.late |= is_covered_ && !order_.has_node(member);
    });
  }

  void add_increments(const Anchors& anchors) {
    stop_ = stop_of(assembly_);
    cast_.is_settled = tree_.is_gang && !stop_ && selection_.is_complete &&
                       std::ranges::all_of(selection_.quorum, [&](const Member* member) {
                         return order_.is_healthy(*member);
                       });
    cast_.awaits_bind |= !cast_.is_settled && !selection_.increments.empty();
    std::vector<const Group*> path;
    survey(tree_.root, path, anchors);
    for (const Increment& one : selection_.increments) {
      if (one.opens_group && (!one.is_complete || !have_nodes(one.members)))
        unopened_.insert(one.path[0]);
    }
    for (const Increment& one : selection_.increments) add_increment(one, anchors);
    for (const auto& [record, pod_set] : tree_.unplanned) {
      const Member member = member_of(*record, 0);
      const auto known = paths_.find(pod_set);
      const std::vector way =
          known == paths_.end() ? std::vector<const Group*>{&tree_.root} : known->second;
      Group pods{
          .name = pod_set.empty() ? "other" : pod_set, .wish = way[0]->wish, .members = {member}};
      pods.wish.slices.clear();
      add_annex(lone_identity(*record), {record}, anchors.enclose(std::move(pods), way, true),
                stop_);
    }
  }

  // Notes the way to each pod set, and how one more pod would join it.
  void survey(const Group& group, std::vector<const Group*>& path, const Anchors& anchors) {
    path.insert(path.begin(), &group);
    for (const Group& child : group.children) survey(child, path, anchors);
    if (group.children.empty()) paths_[group.name] = path;
    Records pods;
    for (const Member& member : group.members) {
      if (PodRecord* record = order_.pod_of(member)) pods.push_back(record);
    }
    if (cast_.is_settled && !pods.empty() && anchors.rests_on_quorum(path)) {
      rules_[&group] = static_cast<int>(cast_.growth.size());
      cast_.growth.push_back(growth_rule(assembly_, pods, group.quorum->step,
                                         anchors.enclose(step_of(group, {}), path, true)));
    }
    path.erase(path.begin());
  }

  static Group step_of(const Group& pod_set, MemberSpan members) {
    Group step{.name = pod_set.name, .wish = pod_set.wish};
    for (const Member* member : members) step.members.push_back(*member);
    return step;
  }

  void add_increment(const Increment& one, const Anchors& anchors) {
    Records pods;
    for (const Member* member : one.members) {
      if (PodRecord* record = order_.pod_of(*member)) pods.push_back(record);
    }
    if (pods.empty()) return;
    const Group& own = *one.path[0];
    const int step = own.quorum->step;
    const Identity identity =
        one.opens_group
            ? Identity{assembly_.identity->space, own.name, Identity::Kind::PodGroup}
            : step_identity(assembly_, own.name, step, *pods[0], one.members[0]->position);
    Group root = one.opens_group ? subtree_with(own, one.members) : step_of(own, one.members);
    edit_members(root, [&](Member& member) {
      member.late = false;
      if (!one.opens_group) member.position %= step;
    });
    const std::optional<Blocker> blocker = blocker_of(one, pods, identity, anchors);
    cast_.awaits_bind |= blocker && blocker->kind == Blocker::Kind::Held && !stop_;
    add_annex(identity, std::move(pods),
              anchors.enclose(std::move(root), one.path, !one.opens_group), blocker);
    if (const auto rule = rules_.find(&own); rule != rules_.end())
      cast_.extras.back().annex.increment.edit().rule = rule->second;
  }

  std::optional<Blocker> blocker_of(const Increment& one, const Records& pods,
                                    const Identity& identity, const Anchors& anchors) {
    const auto behind = [](const std::string& name) {
      return Blocker{Blocker::Kind::Held, fmt::format("waits for {}, which starts first", name)};
    };
    if (stop_) return stop_;
    if (!one.is_complete || pods.size() < one.members.size()) return lack_of_step(std::ssize(pods));
    if (unopened_.contains(one.awaits)) return behind(one.awaits->name);
    if (std::ranges::any_of(pods, [](const PodRecord* record) { return !!record->hindrance; }))
      return std::nullopt;
    // Of a group that starts from nothing, one increment chooses the domain for all.
    for (const Group* group : std::span(one.path).subspan(one.opens_group ? 1 : 0)) {
      if (!anchors.is_unsettled(*group)) continue;
      const auto [first, added] = first_in_.try_emplace(group, identity.name);
      cast_.awaits_bind = true;
      if (!added) return behind(first->second);
    }
    return std::nullopt;
  }

  void add_annex(Identity identity, Records pods, Group root, std::optional<Blocker> blocker) {
    cast_.extras.push_back({std::move(identity),
                            std::move(pods),
                            {.blocker = std::move(blocker),
                             .increment = Boxed(IncrementPods{std::move(root), tree_.is_gang})}});
  }

  Assembly& assembly_;
  GangTree tree_;
  const Stage& stage_;
  Cast& cast_;
  const MemberOrder order_{assembly_, tree_, stage_};
  QuorumSelection selection_;
  bool is_covered_ = false;
  std::optional<Blocker> stop_;
  std::map<std::string, std::vector<const Group*>> paths_;  // by pod set
  absl::flat_hash_map<const Group*, int> rules_;
  absl::flat_hash_set<const Group*> unopened_;
  absl::flat_hash_map<const Group*, std::string> first_in_;
};

}  // namespace

int admitted_pods(const Assembly& assembly, const std::string& pod_set) {
  const Allotment* allotment = assembly.recorded_admission()->find(pod_set);
  if (!allotment) return 0;
  const auto& returned = assembly.record->status.reclaimable;
  return std::max(0, allotment->pods - (returned.contains(pod_set) ? returned.at(pod_set) : 0));
}

void divide(Assembly& assembly, GangTree tree, const Stage& stage, Cast& cast) {
  Divider(assembly, std::move(tree), stage, cast).run();
}

}  // namespace muster::assembly
