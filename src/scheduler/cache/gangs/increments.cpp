#include "scheduler/cache/gangs/increments.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "scheduler/cache/blockers.h"
#include "scheduler/cache/gangs/anchors.h"
#include "scheduler/cache/gangs/growth.h"
#include "scheduler/cache/pod_sets.h"

namespace muster::cache {
namespace {

using MemberSpan = std::span<const Member* const>;

template <typename Edit>
void edit_members(Group& group, const Edit& edit) {
  for (Member& member : group.members) edit(member);
  for (Group& child : group.children) edit_members(child, edit);
}

// Sets each pod set's quorum to its admitted count. A Kueue Workload has quota for exactly those
// pods, even if other pods would also meet the minimums.
void keep_to_admission(const WorkloadEntry& entry, Group& group) {
  bool is_admitted = false;
  group.for_each_pod_set(
      [&](const Group& set) { is_admitted |= admitted_pods(entry, set.name) > 0; });
  if (group.quorum->is_optional && !is_admitted) return;
  const int pods =
      std::min(admitted_pods(entry, group.name), static_cast<int>(group.members.size()));
  group.quorum = CopyOnWrite(Quorum{.pods = pods, .step = group.quorum->step});
  for (Group& child : group.children) keep_to_admission(entry, child);
}

bool is_proper_part(const MemberList& part, const MemberList& whole) {
  if (part.size() >= whole.size()) return false;
  absl::flat_hash_set<int> ranks;
  for (const Member* member : whole) ranks.insert(member->rank);
  return std::ranges::all_of(part, [&](const Member* one) { return ranks.contains(one->rank); });
}

std::optional<Blocker> stop_of(const WorkloadEntry& entry) {
  const dialects::KueueWorkload* record = entry.kueue_workload;
  const bool stops =
      entry.owner_object()->suspended ||
      (record && (!record->spec.active || (record->status.admission && record->evicted())));
  if (!stops) return std::nullopt;
  return Blocker{Blocker::Kind::Held,
                 fmt::format("is a part of {}, which is stopped", entry.key->name)};
}

// Chooses the quorum of a gang's tree, and turns the other members into increments.
class QuorumSplitter {
 public:
  QuorumSplitter(WorkloadEntry& entry, GangTree tree, const SplitContext& context, GangSplit& split)
      : entry_(entry), tree_(std::move(tree)), context_(context), split_(split) {}

  void run() {
    select();
    const bool runs = std::ranges::any_of(tree_.pods | std::views::values, &PodRecord::running);
    if (runs || selection_.quorum.empty()) {
      const Anchors anchors(tree_.root, selection_.quorum, order_, context_.engine);
      add_increments(anchors);
      anchors.add_to(tree_.root);
    } else {
      if (selection_.has_choice && !entry_.recorded_admission())
        split_.gang.tree = CopyOnWrite(tree_.root);
      split_.awaits_bind = true;
    }
    entry_.gang_state->was_whole = runs && (entry_.gang_state->was_whole || is_placed(selection_));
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
    if (!entry_.recorded_admission()) return;
    is_covered_ = is_placed(selection_);
    Group admitted = tree_.root;
    if (const std::vector<PodSetAssignment>& sets = entry_.recorded_admission()->pod_sets;
        sets.size() == 1 && admitted.children.empty() && !entry_.gang_state->framework)
      admitted.name = sets[0].pod_set;
    keep_to_admission(entry_, admitted);
    // Bare pods that the admission does not cover have replaced the group's own, so the group must
    // be queued again.
    const MemberList paid_for = select_in(admitted).quorum;
    if (entry_.owner->traits().is_pod_group && !is_covered_ &&
        paid_for.size() < selection_.quorum.size())
      return;
    // The minimum has been lowered, or some of its pods have succeeded.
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
    Workload& gang = split_.gang;
    gang.root = subtree_with(tree_.root, selection_.quorum);
    edit_members(gang.root, [&](Member& member) {
      if (tree_.pods.contains(member.rank)) tree_.pods[member.rank]->is_surplus = false;
      if (const PodRecord* record = order_.pod_of(member)) block_on_pod(gang, *record);
      // Increments of other pod sets meet the minimums, so the gang is whole without an unplaced
      // member.
      member.late |= is_covered_ && !order_.has_node(member);
    });
  }

  void add_increments(const Anchors& anchors) {
    stop_ = stop_of(entry_);
    split_.is_stable = tree_.is_gang && !stop_ && selection_.is_complete &&
                       std::ranges::all_of(selection_.quorum, [&](const Member* member) {
                         return order_.is_healthy(*member);
                       });
    split_.awaits_bind |= !split_.is_stable && !selection_.increments.empty();
    std::vector<const Group*> path;
    index_pod_sets(tree_.root, path, anchors);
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
      Group pods{.name = pod_set.empty() ? "other" : pod_set,
                 .topology_request = way[0]->topology_request,
                 .members = {member}};
      pods.topology_request.slices.clear();
      add_child(single_pod_key(*record), {record}, anchors.enclose(std::move(pods), way, true),
                stop_);
    }
  }

  // Records the path to each pod set and, in a stable gang, the rule for adding a pod to it.
  void index_pod_sets(const Group& group, std::vector<const Group*>& path, const Anchors& anchors) {
    path.insert(path.begin(), &group);
    for (const Group& child : group.children) index_pod_sets(child, path, anchors);
    if (group.children.empty()) paths_[group.name] = path;
    PodRecords pods;
    for (const Member& member : group.members) {
      if (PodRecord* record = order_.pod_of(member)) pods.push_back(record);
    }
    if (split_.is_stable && !pods.empty() && anchors.rests_on_quorum(path)) {
      rules_[&group] = static_cast<int>(split_.growth_rules.size());
      split_.growth_rules.push_back(growth_rule(entry_, pods, group.quorum->step,
                                                anchors.enclose(step_of(group, {}), path, true)));
    }
    path.erase(path.begin());
  }

  static Group step_of(const Group& pod_set, MemberSpan members) {
    Group step{.name = pod_set.name, .topology_request = pod_set.topology_request};
    for (const Member* member : members) step.members.push_back(*member);
    return step;
  }

  void add_increment(const Increment& one, const Anchors& anchors) {
    PodRecords pods;
    for (const Member* member : one.members) {
      if (PodRecord* record = order_.pod_of(*member)) pods.push_back(record);
    }
    if (pods.empty()) return;
    const Group& own = *one.path[0];
    const int step = own.quorum->step;
    const WorkloadKey key =
        one.opens_group ? WorkloadKey{entry_.key->ns, own.name, WorkloadKey::Kind::PodGroup}
                        : step_key(entry_, own.name, step, *pods[0], one.members[0]->position);
    Group root = one.opens_group ? subtree_with(own, one.members) : step_of(own, one.members);
    edit_members(root, [&](Member& member) {
      member.late = false;
      if (!one.opens_group) member.position %= step;
    });
    const std::optional<Blocker> blocker = blocker_of(one, pods, key, anchors);
    split_.awaits_bind |= blocker && blocker->kind == Blocker::Kind::Held && !stop_;
    add_child(key, std::move(pods), anchors.enclose(std::move(root), one.path, !one.opens_group),
              blocker);
    if (const auto rule = rules_.find(&own); rule != rules_.end())
      split_.children.back().spec.increment.edit().rule = rule->second;
  }

  std::optional<Blocker> blocker_of(const Increment& one, const PodRecords& pods,
                                    const WorkloadKey& key, const Anchors& anchors) {
    const auto behind = [](const std::string& name) {
      return Blocker{Blocker::Kind::Held, fmt::format("waits for {}, which starts first", name)};
    };
    if (stop_) return stop_;
    if (!one.is_complete || pods.size() < one.members.size())
      return incomplete_step(std::ssize(pods));
    if (unopened_.contains(one.awaits)) return behind(one.awaits->name);
    if (std::ranges::any_of(pods, [](const PodRecord* record) { return !!record->blocker; }))
      return std::nullopt;
    // If a group has no placed pod yet, its first increment chooses the domain, and the others
    // wait.
    for (const Group* group : std::span(one.path).subspan(one.opens_group ? 1 : 0)) {
      if (!anchors.lacks_domain(*group)) continue;
      const auto [first, added] = first_in_.try_emplace(group, key.name);
      split_.awaits_bind = true;
      if (!added) return behind(first->second);
    }
    return std::nullopt;
  }

  void add_child(WorkloadKey key, PodRecords pods, Group root, std::optional<Blocker> blocker) {
    split_.children.push_back(
        {std::move(key),
         std::move(pods),
         {.blocker = std::move(blocker),
          .increment = CopyOnWrite(IncrementPods{std::move(root), tree_.is_gang})}});
  }

  WorkloadEntry& entry_;
  GangTree tree_;
  const SplitContext& context_;
  GangSplit& split_;
  const MemberOrder order_{entry_, tree_, context_};
  QuorumSelection selection_;
  bool is_covered_ = false;
  std::optional<Blocker> stop_;
  std::map<std::string, std::vector<const Group*>> paths_;  // by pod set
  absl::flat_hash_map<const Group*, int> rules_;
  absl::flat_hash_set<const Group*> unopened_;
  absl::flat_hash_map<const Group*, std::string> first_in_;
};

}  // namespace

int admitted_pods(const WorkloadEntry& entry, const std::string& pod_set) {
  const PodSetAssignment* pod_set_assignment = entry.recorded_admission()->find(pod_set);
  if (!pod_set_assignment) return 0;
  const auto& returned = entry.kueue_workload->status.reclaimable;
  return std::max(
      0, pod_set_assignment->pods - (returned.contains(pod_set) ? returned.at(pod_set) : 0));
}

void split_at_quorum(WorkloadEntry& entry, GangTree tree, const SplitContext& context,
                     GangSplit& split) {
  QuorumSplitter(entry, std::move(tree), context, split).run();
}

}  // namespace muster::cache
