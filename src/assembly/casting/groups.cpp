// The gang of a PodGroup, or of a tree of them.
#include <algorithm>

#include <fmt/format.h>

#include "assembly/casting/cast.h"
#include "assembly/casting/sub_groups.h"
#include "assembly/group_ranks.h"
#include "assembly/pod_sets.h"
#include "assembly/workloads.h"

namespace muster::assembly {
namespace {

using dialects::Phase;
using dialects::PodGroup;

struct Branch {
  const PodGroup* group = nullptr;
  int minimum = 0;
  Records pods = {};  // all below it
  std::map<Identity, Branch> children = {};
  std::optional<SubGroup> part = {};  // if it is only that much of its group

  bool is_leaf() const { return group->type() != dialects::kCompositeType; }
  TopologyWish wish() const {
    if (part) return part->policy ? part->policy->wish : TopologyWish{};
    return group->terms ? group->terms->wish : one_domain_of(group->topology_key);
  }
  bool runs() const { return std::ranges::any_of(pods, &PodRecord::running); }
  // Groups that go one by one still have to agree on a domain, which the first chooses.
  int needed() const { return wish().level.empty() ? minimum : std::max(1, minimum); }
  bool is_complete() const {
    if (is_leaf()) return std::ssize(pods) >= needed();
    return std::ranges::count_if(
               children, [](const auto& child) { return child.second.is_complete(); }) >= needed();
  }
};

bool has_succeeded(const PodRecord* record) {
  return record->pod.phase == Phase::Succeeded && !record->retired;
}

class GroupCaster {
 public:
  GroupCaster(Assembly& assembly, const Stage& stage)
      : assembly_(assembly), top_(*assembly.group), stage_(stage) {}

  Cast run(const Records& pods) {
    Branch root{&top_, top_.minimum};
    if (top_.type() == dialects::kGroupListType)
      root.minimum = top_.entries.at(assembly_.annex->pod_set);
    if (top_.terms && assembly_.annex) {
      root.part = sub_group_of(*top_.terms, pods[0]->pod);
      root.minimum = root.part->policy->size;
    } else if (top_.terms) {
      for (const dialects::volcano::SubGroupPolicy& policy : top_.terms->sub_groups)
        root.minimum = std::max(root.minimum, std::min(1, policy.minimum));
    }
    for (PodRecord* record : pods) add_to_tree(root, record);
    follow_run(root);
    has_begun_ = root.runs() || std::ranges::any_of(pods, has_succeeded);
    weigh(pods);
    const Annex* outer = assembly_.annex.get();
    gang().root =
        seat(root, outer ? Annex{.wish = outer->wish, .anchors = outer->anchors} : Annex{});
    if (std::ranges::none_of(cast_.kept, [](const PodRecord* one) { return one->pod.live(); }))
      gang() = {};
    cast_.has_gang = root.needed() > 0;
    cast_.awaits_bind = !has_begun_;
    std::erase_if(assembly_.departed, [](const PodRecord& record) { return !record.rank; });
    return std::move(cast_);
  }

 private:
  Workload& gang() { return cast_.gang; }

  // The pod's home is the top of this way, so each group on it exists.
  void add_to_tree(Branch& root, PodRecord* record) const {
    std::vector<const Assembly*> way;
    const dialects::GroupLink& link = *record->pod.spec.common->link;
    Identity next = Identity::of(assembly_.identity->space, link.name, link.type);
    while (!root.is_leaf() && next != *assembly_.identity) {
      const dialects::Owner& parent = *way.emplace_back(stage_.find(next))->group->owner;
      next = Identity::of(next.space, parent.name, parent.kind);
    }
    Branch* branch = &root;
    for (; !way.empty(); way.pop_back()) {
      branch->pods.push_back(record);
      const PodGroup* group = way.back()->group.get();
      branch = &branch->children.try_emplace(*way.back()->identity, Branch{group, group->minimum})
                    .first->second;
    }
    branch->pods.push_back(record);
  }

  // Once nothing runs, enough new pods are a new run.
  void follow_run(const Branch& root) {
    const auto waiting =
        std::ranges::count_if(root.pods, [](const PodRecord* one) { return one->pod.live(); });
    if (root.runs() || waiting < (root.is_leaf() ? std::max(1, root.needed()) : 1)) return;
    for (PodRecord* record : root.pods) record->retired = !record->pod.live();
    if (!assembly_.recorded_admission()) assembly_.departed.clear();
  }

  void weigh(const Records& pods) {
    gang() = {.priority = INT32_MIN, .created = top_.metadata.created};
    const PodRecord* first = nullptr;
    Time oldest = kNever;
    for (const PodRecord* record : pods) {
      const dialects::Pod& pod = record->pod;
      if (!pod.live()) continue;
      gang().priority = std::max(gang().priority, pod.spec.common->priority.value_or(0));
      gang().preempts = gang().preempts && pod.spec.common->preempts;
      oldest = std::min(oldest, pod.metadata.created);
      if (!first) first = record;
      if (has_begun_ || pod.spec.common->scheduler == first->pod.spec.common->scheduler) continue;
      block(gang(), {.message = fmt::format(
                         "its pods disagree on their scheduler: {} says {} and {} says {}",
                         first->pod.metadata.name, first->pod.spec.common->scheduler,
                         pod.metadata.name, pod.spec.common->scheduler)});
    }
    if (oldest != kNever) gang().created = std::max(gang().created, oldest);
  }

  // `outer` is what holds for anything that is added to the groups above.
  Group seat(const Branch& branch, Annex outer) {
    const TopologyWish wish = branch.wish();
    if (!branch.group->problem.empty()) {
      block(gang(),
            {.message = fmt::format("{}: {}", branch.group->metadata.name, branch.group->problem)});
    }
    if (branch.needed() > 0) {
      if (!wish.level.empty()) outer.wish = wish;
      outer.blocker = wait_for_gang(assembly_, has_begun_);
      outer.spare = branch.minimum > 0;
      outer.evictable = outer.evictable && !branch.group->falls_whole;
      Records in_order = branch.pods;
      sort_by_claim(in_order);
      outer.anchors = anchors_among(in_order, stage_.engine);
    }
    Group group;
    if (branch.group->terms && !branch.part) {
      group = seat_parts(branch, outer);
    } else {
      group = branch.is_leaf() ? seat_pods(branch, std::move(outer)) : seat_groups(branch, outer);
    }
    confine(group, wish);
    return group;
  }

  Group seat_parts(const Branch& whole, const Annex& outer) {
    Division division = divide(top_, whole.pods, has_begun_);
    if (division.blocker) block(gang(), *division.blocker);
    Group group;
    for (const SubGroup& one : division.chosen)
      group.children.push_back(seat({&top_, one.policy->size, one.pods, {}, one}, outer));
    for (SubGroup& one : division.others) {
      const Identity identity{top_.metadata.space, top_.metadata.name + '-' + one.name,
                              Identity::Kind::PodGroup};
      cast_.extras.push_back({identity, std::move(one.pods), outer});
    }
    const int least =
        group.children.empty() ? std::max(division.minimum, whole.needed()) : division.minimum;
    Group rest = seat_pods({&top_, least, division.rest, {}, SubGroup{}}, outer);
    if (group.children.empty()) return rest;
    if (rest.size() > 0) group.children.push_back(std::move(rest));
    return group;
  }

  // Those that run come first, and then the smallest that have their pods.
  Group seat_groups(const Branch& branch, const Annex& outer) {
    std::vector<const std::pair<const Identity, Branch>*> order;
    order.reserve(branch.children.size());
    for (const auto& child : branch.children) order.push_back(&child);
    std::ranges::stable_sort(order, {}, [&](const auto* child) {
      const Branch& one = child->second;
      const bool is_annex = stage_.find(child->first)->annex != nullptr;
      return std::tuple(has_begun_ && is_annex, !one.runs(), !one.is_complete(), one.pods.size());
    });
    Group group;
    for (const auto* child : order) {
      if (std::ssize(group.children) < branch.needed()) {
        group.children.push_back(seat(child->second, outer));
      } else {
        cast_.extras.push_back({child->first, child->second.pods, outer});
      }
    }
    if (std::ssize(group.children) < branch.needed()) {
      block(gang(),
            {Blocker::Kind::Incomplete, fmt::format("waits for its groups: {} of {} have pods",
                                                    group.children.size(), branch.needed())});
    }
    return group;
  }

  Group seat_pods(const Branch& leaf, Annex outer) {
    const bool is_top = leaf.group == &top_;
    std::string prefix = is_top ? "" : leaf.group->metadata.name + '-';
    if (leaf.part && leaf.part->policy) prefix = leaf.part->name + '-';
    Records live;
    Records gone;
    for (PodRecord* record : leaf.pods) {
      if (!record->pod.live()) cast_.kept.push_back(record);
      if (!record->retired) (record->pod.live() ? live : gone).push_back(record);
    }
    for (PodRecord& record : assembly_.departed) {
      if (record.pod.spec.common->link->name == leaf.group->metadata.name &&
          (!leaf.part || sub_group_of(*top_.terms, record.pod).name == leaf.part->name))
        gone.push_back(&record);
    }
    const auto done = static_cast<int>(std::ranges::count_if(gone, has_succeeded));
    Section::Run& run = assembly_.casting->sections[prefix].run;
    int total = allow(assembly_, run, prefix, {leaf.needed(), true, has_begun_}, leaf.pods).places;
    sort_by_claim(live);
    if (leaf.part) put_roles_first(top_.terms->role_minimums, live);
    const auto bound = static_cast<int>(std::ranges::count_if(live, &PodRecord::running));
    if (leaf.group->falls_whole && total > 0 && assembly_.queue.empty())
      total = std::max(total, done + bound);

    outer.pod_set = total > 0 || !outer.anchors.empty() ? std::string(kOnlyPodSet) : "";
    const int room = std::max(total - done, 0);
    const auto above = std::max<int64_t>(std::ssize(live) - room, 0);
    for (PodRecord* record : std::span(live).last(above)) cast_.add_lone(*record, outer);
    live.resize(live.size() - above);
    std::ranges::copy(live, std::back_inserter(cast_.kept));
    check_complete(gang(), std::ssize(live), room);
    Group group = rank(live, gone, total, prefix);
    group.headroom = static_cast<int>(above);
    first_rank_ += run.span = std::max(run.span, total);
    return group;
  }

  Group rank(const Records& live, const Records& gone, int total, const std::string& prefix) {
    for (PodRecord* record : live) {
      if (record->assembly->is_lone_annex()) record->rank.reset();
    }
    const Records seats = assign_ranks(live, gone, total);
    for (PodRecord* record : seats) {
      if (record) record->first_rank = first_rank_;
    }
    std::vector<PodSet> sets = split_by_role(seats, true, gang());
    if (sets.size() == 1 && prefix.empty()) sets[0].group.name = kOnlyPodSet;
    for (PodSet& set : sets) set.group.name.insert(0, prefix);
    return arrange(std::move(sets), gang());
  }

  Assembly& assembly_;
  const PodGroup& top_;
  const Stage& stage_;
  bool has_begun_ = false;
  int first_rank_ = 0;
  Cast cast_;
};

}  // namespace

Cast cast_group(Assembly& assembly, const Records& pods, const Stage& stage) {
  return GroupCaster(assembly, stage).run(pods);
}

}  // namespace muster::assembly
