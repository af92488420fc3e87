// The tree of a group of pods that have no template.
#include <algorithm>

#include <fmt/format.h>

#include "assembly/casting/branches.h"
#include "assembly/casting/increments.h"
#include "assembly/group_ranks.h"
#include "assembly/pod_sets.h"
#include "assembly/workloads.h"

namespace muster::assembly {
namespace {

using dialects::Phase;

bool is_live(const PodRecord* record) { return record->pod.live(); }

bool has_succeeded(const PodRecord* record) {
  return record->pod.phase == Phase::Succeeded && !record->retired;
}

bool counts(const PodRecord* record) { return is_live(record) || has_succeeded(record); }

int count_labelled(const Records& pods, bool (*is_counted)(const PodRecord*),
                   const std::string& label, const std::string& value) {
  return static_cast<int>(std::ranges::count_if(pods, [&](const PodRecord* record) {
    const std::string* own = record->pod.spec.labels.find(label);
    return is_counted(record) && own && *own == value;
  }));
}

// What keeps the branch from having the pods for its quorum.
std::optional<std::string> lack_of(const Branch& branch, bool is_root) {
  const Quorum& quorum = branch.quorum;
  for (const auto& [value, least] : quorum.pods_by_label) {
    if (const int present = count_labelled(branch.pods, counts, quorum.label, value);
        present < least)
      return fmt::format("the pods of {}: {} of {} exist", value, present, least);
  }
  int complete = 0;
  std::optional<std::string> first;
  for (const Branch& child : branch.children) {
    std::optional<std::string> lack = lack_of(child, false);
    if (lack && !child.quorum.is_optional) return lack;
    complete += lack ? 0 : 1;
    if (!first) first = std::move(lack);
  }
  if (std::ssize(branch.children) < quorum.children)
    return fmt::format("{}: {} of {} have pods", branch.lacking, branch.children.size(),
                       quorum.children);
  if (complete < quorum.children) return first;
  const int64_t present = std::ranges::count_if(branch.pods, is_live);
  const int64_t wanted = quorum.pods - std::ranges::count_if(branch.pods, has_succeeded);
  if (present >= wanted) return std::nullopt;
  const std::string whose =
      is_root || branch.name.empty() ? "its pods" : "the pods of " + branch.name;
  return fmt::format("{}: {} of {} exist", whose, present, wanted);
}

class GroupCaster {
 public:
  GroupCaster(Assembly& assembly, const Stage& stage)
      : assembly_(assembly), top_(*assembly.group), stage_(stage) {}

  Cast run(const Records& pods) {
    follow_run(pods);
    forget_needless_successes();
    Records all = pods;
    for (PodRecord& record : assembly_.departed) all.push_back(&record);
    Branches branches = branches_of(assembly_, all, stage_);
    Branch& root = branches.root;
    tree_.is_gang = root.quorum.pods + root.quorum.children > 0 || top_.pod_gang;
    if (!tree_.is_gang && root.wish.level.empty() && top_.terms->sub_groups.empty())
      return cast_apart(root, pods);
    // Groups that go one by one still have to agree on a domain, which the first chooses.
    if (!tree_.is_gang && !root.wish.level.empty())
      (top_.type() == dialects::kCompositeType ? root.quorum.children : root.quorum.pods) = 1;
    cast_.has_gang = tree_.is_gang || !root.wish.level.empty();

    const bool runs = std::ranges::any_of(pods, &PodRecord::running);
    has_begun_ = runs || std::ranges::any_of(all, has_succeeded);
    if (!runs) assembly_.casting->ranks = {};
    weigh(pods);
    root.quorum.pods = minimum_of_run(assembly_, assembly_.casting->sections[""].run, "",
                                      {root.quorum.pods, true, has_begun_}, all);
    if (branches.problem) block(gang(), *branches.problem);
    if (const std::optional<std::string> lack = lack_of(root, true))
      block(gang(), {Blocker::Kind::Incomplete, "waits for " + *lack});
    if (assembly_.recorded_admission()) sort_recorded_pod_sets(root);
    tree_.root = tree_of(root, false);
    divide(assembly_, std::move(tree_), stage_, cast_);
    finish(branches.strays);
    return std::move(cast_);
  }

 private:
  Workload& gang() { return cast_.gang; }

  // With no minimum, each pod or child is a workload of its own.
  Cast cast_apart(const Branch& root, const Records& pods) {
    assembly_.departed.clear();
    if (root.is_leaf) return cast_one_by_one(pods);
    Cast cast{.has_gang = false};
    for (const Branch& child : root.children) {
      Records own = child.pods;
      std::erase_if(own, [&](const PodRecord* one) {
        return !std::ranges::binary_search(pods, one->id, {}, &PodRecord::id);
      });
      const std::string_view type =
          child.is_leaf ? dialects::kPodGroupType : dialects::kCompositeType;
      if (!own.empty())
        cast.extras.push_back(
            {Identity::of(top_.metadata.space, child.name, type), std::move(own), {}});
    }
    return cast;
  }

  // Once nothing runs, enough new pods are a new run. Those that waited for a wave that has
  // succeeded are not new.
  void follow_run(const Records& pods) {
    const bool is_flat = top_.type() != dialects::kCompositeType;
    const int minimum = assembly_.annex && top_.entries.contains(assembly_.annex->pod_set)
                            ? top_.entries.at(assembly_.annex->pod_set)
                            : top_.minimum;
    Time last_wave = Time::min();
    for (const PodRecord* record : pods) {
      if (has_succeeded(record) && record->pod.started != kNever)
        last_wave = std::max(last_wave, record->pod.started);
    }
    const auto is_new = [&](const PodRecord* one) {
      return is_live(one) && one->pod.metadata.created > last_wave;
    };
    if (std::ranges::any_of(pods, &PodRecord::running) ||
        std::ranges::count_if(pods, is_new) < (is_flat ? std::max(1, minimum) : 1))
      return;
    for (PodRecord* record : pods) record->retired = !record->pod.live();
    if (!assembly_.recorded_admission()) assembly_.departed.clear();
  }

  // A Job may finish pods by the thousand, and only so many count for a minimum.
  void forget_needless_successes() {
    if (top_.type() == dialects::kCompositeType || top_.pod_gang || !top_.entries.empty() ||
        !top_.terms->sub_groups.empty() || !top_.terms->role_minimums.empty())
      return;
    std::erase_if(assembly_.departed, [kept = 0, this](const PodRecord& record) mutable {
      return has_succeeded(&record) && ++kept > top_.minimum;
    });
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
    has_live_pods_ = first != nullptr;
  }

  Group tree_of(const Branch& branch, bool falls_whole) {
    falls_whole |= branch.falls_whole;
    Group group;
    if (branch.is_leaf) group = seat_pods(branch, falls_whole);
    for (const Branch& child : branch.children)
      group.children.push_back(tree_of(child, falls_whole));
    Quorum& quorum = group.quorum.edit();
    quorum = {.pods = branch.quorum.pods -
                      static_cast<int>(std::ranges::count_if(branch.pods, has_succeeded)),
              .children = branch.quorum.children,
              .step = quorum.step,
              .label = branch.quorum.label};
    for (const auto& [value, least] : branch.quorum.pods_by_label)
      quorum.pods_by_label[value] =
          least - count_labelled(branch.pods, has_succeeded, quorum.label, value);
    // No pod of such a group is evicted alone, so each that has started is one of its quorum.
    if (branch.falls_whole && quorum.pods > 0 && assembly_.queue.empty())
      quorum.pods = std::max(
          quorum.pods, static_cast<int>(std::ranges::count_if(branch.pods, &PodRecord::running)));
    confine(group, branch.wish);
    if (!branch.quorum.is_optional) return group;
    return {.name = branch.name,
            .children = {std::move(group)},
            .quorum = Boxed(Quorum{.is_optional = true})};
  }

  Group seat_pods(const Branch& leaf, bool falls_whole) {
    Records live;
    Records gone;
    int total = 0;
    for (PodRecord* record : leaf.pods) {
      if (record->retired) continue;
      (is_live(record) ? live : gone).push_back(record);
      if (falls_whole) inseparable_.insert(record);
      const std::optional<int> rank = record->rank ? record->rank : record->pod.bound_rank;
      if (record->pod.bound() && rank && *rank < kMaxWorkloadPods)
        total = std::max(total, *rank + 1);
    }
    total = std::max(
        {total, leaf.quorum.pods, static_cast<int>(std::ranges::count_if(leaf.pods, counts))});
    const Records seats = assign_ranks(live, gone, total);
    RankRanges& ranks = assembly_.casting->ranks;
    ranks.cover(leaf.section, total);
    for (PodRecord* record : seats) {
      if (!record) continue;
      record->first_rank = ranks.offset(leaf.section, *record->rank);
      tree_.add(*record);
    }
    std::vector<PodSet> sets = split_by_role(seats, true);
    name_pod_sets(sets, leaf.section);
    for (PodSet& set : sets) {
      const std::vector<SliceWish>& slices = set.group.wish.slices;
      set.group.quorum = Boxed(Quorum{.step = slices.empty() ? 1 : slices[0].size});
      if (sets.size() == 1 && !leaf.quorum.is_optional && leaf.quorum.pods > 0)
        set.group.headroom = std::max(0, static_cast<int>(live.size()) - leaf.quorum.pods);
    }
    return arrange(std::move(sets), gang());
  }

  // Its Workload names the pod sets that it was admitted with, whatever others have come since.
  void name_pod_sets(std::vector<PodSet>& sets, const std::string& section) {
    if (sets.size() == 1 && section.empty()) sets[0].group.name = kOnlyPodSet;
    for (PodSet& set : sets) set.group.name.insert(0, section);
    if (!assembly_.recorded_admission()) return;
    std::vector<const dialects::PodSetSpec*>& unused = recorded_[section];
    std::vector<PodSet*> unnamed;
    unnamed.reserve(sets.size());
    for (PodSet& set : sets) unnamed.push_back(&set);
    for (const bool may_be_smaller : {false, true}) {
      std::erase_if(unnamed, [&](PodSet* set) {
        const auto own = std::ranges::find_if(unused, [&](const dialects::PodSetSpec* spec) {
          const Resources& planned = spec->pods.shape->requests;
          return may_be_smaller ? planned.covers(set->requests) : planned == set->requests;
        });
        if (own == unused.end()) return false;
        set->group.name = (*own)->name;
        unused.erase(own);
        return true;
      });
    }
    for (PodSet* set : unnamed) set->group.name += sets.size() > 1 ? "-added" : "";
  }

  // The name of a pod set begins with its section's, and perhaps with a shorter one too.
  void sort_recorded_pod_sets(const Branch& root) {
    add_sections(root);
    for (const dialects::PodSetSpec& spec : assembly_.record->pod_sets) {
      std::string section = spec.name;
      while (!section.empty() && !recorded_.contains(section)) section.pop_back();
      recorded_[section].push_back(&spec);
    }
  }

  void add_sections(const Branch& branch) {
    if (branch.is_leaf) recorded_[branch.section];
    for (const Branch& child : branch.children) add_sections(child);
  }

  void finish(const Records& strays) {
    int64_t vacancies = 0;
    gang().root.for_each_member([&](const Member& member) {
      vacancies += member.pod == PodId::None && !member.late ? 1 : 0;
    });
    check_complete(gang(), gang().root.size() - vacancies, gang().root.size());
    if (!has_live_pods_) gang() = {};
    for (Cast::Extra& extra : cast_.extras)
      extra.annex.increment.edit().is_evictable = !inseparable_.contains(extra.pods[0]);
    if (!inseparable_.empty()) {
      cast_.is_settled = false;
      cast_.awaits_bind |= !cast_.extras.empty();
    }
    const Blocker unknown{Blocker::Kind::Incomplete, "is in no pod group of " + top_.metadata.name};
    for (PodRecord* record : strays) {
      if (is_live(record)) cast_.add_lone(*record, {.blocker = unknown});
    }
    std::erase_if(assembly_.departed, [](const PodRecord& record) { return !record.rank; });
  }

  Assembly& assembly_;
  const dialects::PodGroup& top_;
  const Stage& stage_;
  bool has_begun_ = false;
  bool has_live_pods_ = false;
  std::map<std::string, std::vector<const dialects::PodSetSpec*>> recorded_;  // by section
  absl::flat_hash_set<const PodRecord*> inseparable_;
  GangTree tree_;
  Cast cast_;
};

}  // namespace

Cast cast_group(Assembly& assembly, const Records& pods, const Stage& stage) {
  return GroupCaster(assembly, stage).run(pods);
}

std::optional<Seats> seats_in_group(const Assembly& assembly, const dialects::Pod& pod) {
  const std::optional<std::string> section = section_of(assembly, pod);
  return section ? std::optional(Seats{*section}) : std::nullopt;
}

}  // namespace muster::assembly
