#include "scheduler/cache/gangs/group_splitter.h"

#include <algorithm>

#include <fmt/format.h>

#include "scheduler/cache/blockers.h"
#include "scheduler/cache/gangs/group_tree.h"
#include "scheduler/cache/gangs/increments.h"
#include "scheduler/cache/group_ranks.h"
#include "scheduler/cache/pod_sets.h"

namespace muster::cache {
namespace {

using dialects::Phase;

bool is_live(const PodRecord* record) { return record->pod.live(); }

bool has_succeeded(const PodRecord* record) {
  return record->pod.phase == Phase::Succeeded && !record->is_of_past_run;
}

bool counts(const PodRecord* record) { return is_live(record) || has_succeeded(record); }

int count_labelled(const PodRecords& pods, bool (*is_counted)(const PodRecord*),
                   const std::string& label, const std::string& value) {
  return static_cast<int>(std::ranges::count_if(pods, [&](const PodRecord* record) {
    const std::string* own = record->pod.spec.labels.find(label);
    return is_counted(record) && own && *own == value;
  }));
}

// Says which pods are missing for the node's quorum. Nothing if enough exist.
std::optional<std::string> missing_pods_of(const GroupNode& node, bool is_root) {
  const Quorum& quorum = node.quorum;
  for (const auto& [value, least] : quorum.pods_by_label) {
    if (const int present = count_labelled(node.pods, counts, quorum.label, value); present < least)
      return fmt::format("the pods of {}: {} of {} exist", value, present, least);
  }
  int complete = 0;
  std::optional<std::string> first;
  for (const GroupNode& child : node.children) {
    std::optional<std::string> lack = missing_pods_of(child, false);
    if (lack && !child.quorum.is_optional) return lack;
    complete += lack ? 0 : 1;
    if (!first) first = std::move(lack);
  }
  if (std::ssize(node.children) < quorum.children)
    return fmt::format("{}: {} of {} have pods", node.children_noun, node.children.size(),
                       quorum.children);
  if (complete < quorum.children) return first;
  const int64_t present = std::ranges::count_if(node.pods, is_live);
  const int64_t wanted = quorum.pods - std::ranges::count_if(node.pods, has_succeeded);
  if (present >= wanted) return std::nullopt;
  const std::string whose = is_root || node.name.empty() ? "its pods" : "the pods of " + node.name;
  return fmt::format("{}: {} of {} exist", whose, present, wanted);
}

// Builds the gang tree of one PodGroup from its pods, and splits the tree at its quorum.
class GroupSplitter {
 public:
  GroupSplitter(WorkloadEntry& entry, const dialects::PodGroup& top, const SplitContext& context)
      : entry_(entry), top_(top), context_(context) {}

  GangSplit run(const PodRecords& pods) {
    retire_past_run(pods);
    forget_needless_successes();
    PodRecords all = pods;
    for (PodRecord& record : entry_.deleted_pods) all.push_back(&record);
    GroupTree group_tree = group_tree_of(entry_, top_, all, context_);
    GroupNode& root = group_tree.root;
    tree_.is_gang = root.quorum.pods + root.quorum.children > 0 || top_.pod_gang;
    if (!tree_.is_gang && root.topology.level.empty() && top_.options->sub_groups.empty())
      return split_apart(root, pods);
    // A group without a minimum may still require one domain, which its first pod or child chooses.
    if (!tree_.is_gang && !root.topology.level.empty())
      (top_.type() == dialects::kCompositeType ? root.quorum.children : root.quorum.pods) = 1;
    split_.has_gang = tree_.is_gang || !root.topology.level.empty();

    const bool runs = std::ranges::any_of(pods, &PodRecord::running);
    has_begun_ = runs || std::ranges::any_of(all, has_succeeded);
    if (!runs) entry_.gang_state->ranks = {};
    set_priority_and_age(pods);
    root.quorum.pods = minimum_of_run(entry_, entry_.gang_state->roles[""].run, "",
                                      {root.quorum.pods, true, has_begun_}, all);
    if (group_tree.error) block(gang(), *group_tree.error);
    if (const std::optional<std::string> lack = missing_pods_of(root, true))
      block(gang(), {Blocker::Kind::Incomplete, "waits for " + *lack});
    if (entry_.recorded_admission()) sort_recorded_pod_sets(root);
    tree_.root = tree_of(root, false);
    split_at_quorum(entry_, std::move(tree_), context_, split_);
    finish(group_tree.unmatched);
    return std::move(split_);
  }

 private:
  Workload& gang() { return split_.gang; }

  // Without a minimum, each pod or child group is a workload of its own.
  GangSplit split_apart(const GroupNode& root, const PodRecords& pods) {
    entry_.deleted_pods.clear();
    if (root.is_leaf) return split_into_pods(pods);
    GangSplit split{.has_gang = false};
    for (const GroupNode& child : root.children) {
      PodRecords own = child.pods;
      std::erase_if(own, [&](const PodRecord* one) {
        return !std::ranges::binary_search(pods, one->id, {}, &PodRecord::id);
      });
      const std::string_view type =
          child.is_leaf ? dialects::kPodGroupType : dialects::kCompositeType;
      if (!own.empty())
        split.children.push_back(
            {WorkloadKey::of(top_.metadata.ns, child.name, type), std::move(own), {}});
    }
    return split;
  }

  // Starts another run if nothing runs and enough pods were created since the last successful pod
  // started. Pods that already waited then belong to the same run.
  void retire_past_run(const PodRecords& pods) {
    const bool is_flat = top_.type() != dialects::kCompositeType;
    const int minimum = entry_.as_child && top_.entries.contains(entry_.as_child->pod_set)
                            ? top_.entries.at(entry_.as_child->pod_set)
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
    for (PodRecord* record : pods) record->is_of_past_run = !record->pod.live();
    if (!entry_.recorded_admission()) entry_.deleted_pods.clear();
  }

  // A Job may finish thousands of pods, but no more than the minimum need to be remembered.
  void forget_needless_successes() {
    if (top_.type() == dialects::kCompositeType || top_.pod_gang || !top_.entries.empty() ||
        !top_.options->sub_groups.empty() || !top_.options->role_minimums.empty())
      return;
    std::erase_if(entry_.deleted_pods, [kept = 0, this](const PodRecord& record) mutable {
      return has_succeeded(&record) && ++kept > top_.minimum;
    });
  }

  void set_priority_and_age(const PodRecords& pods) {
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

  Group tree_of(const GroupNode& node, bool falls_whole) {
    falls_whole |= node.is_evicted_whole;
    Group group;
    if (node.is_leaf) group = rank_pods(node, falls_whole);
    for (const GroupNode& child : node.children)
      group.children.push_back(tree_of(child, falls_whole));
    Quorum& quorum = group.quorum.edit();
    quorum = {.pods = node.quorum.pods -
                      static_cast<int>(std::ranges::count_if(node.pods, has_succeeded)),
              .children = node.quorum.children,
              .step = quorum.step,
              .label = node.quorum.label};
    for (const auto& [value, least] : node.quorum.pods_by_label)
      quorum.pods_by_label[value] =
          least - count_labelled(node.pods, has_succeeded, quorum.label, value);
    // No pod of such a group may be evicted alone, so every running pod belongs to the quorum.
    if (node.is_evicted_whole && quorum.pods > 0 && entry_.queue.empty())
      quorum.pods = std::max(
          quorum.pods, static_cast<int>(std::ranges::count_if(node.pods, &PodRecord::running)));
    confine(group, node.topology);
    if (!node.quorum.is_optional) return group;
    return {.name = node.name,
            .children = {std::move(group)},
            .quorum = CopyOnWrite(Quorum{.is_optional = true})};
  }

  Group rank_pods(const GroupNode& leaf, bool falls_whole) {
    PodRecords live;
    PodRecords gone;
    int total = 0;
    for (PodRecord* record : leaf.pods) {
      if (record->is_of_past_run) continue;
      (is_live(record) ? live : gone).push_back(record);
      if (falls_whole) inseparable_.insert(record);
      const std::optional<int> rank = record->rank ? record->rank : record->pod.bound_rank;
      if (record->pod.bound() && rank && *rank < kMaxWorkloadPods)
        total = std::max(total, *rank + 1);
    }
    total = std::max(
        {total, leaf.quorum.pods, static_cast<int>(std::ranges::count_if(leaf.pods, counts))});
    const PodRecords by_rank = assign_ranks(live, gone, total);
    RankRanges& ranks = entry_.gang_state->ranks;
    ranks.cover(leaf.prefix, total);
    for (PodRecord* record : by_rank) {
      if (!record) continue;
      record->first_rank = ranks.offset(leaf.prefix, *record->rank);
      tree_.add(*record);
    }
    std::vector<PodSetDraft> sets = split_by_role(by_rank, true);
    name_pod_sets(sets, leaf.prefix);
    for (PodSetDraft& set : sets) {
      const std::vector<SliceRequest>& slices = set.group.topology_request.slices;
      set.group.quorum = CopyOnWrite(Quorum{.step = slices.empty() ? 1 : slices[0].size});
      if (sets.size() == 1 && !leaf.quorum.is_optional && leaf.quorum.pods > 0)
        set.group.headroom = std::max(0, static_cast<int>(live.size()) - leaf.quorum.pods);
    }
    return arrange_pod_sets(std::move(sets), gang());
  }

  // An admitted group keeps the pod set names in its Kueue Workload, whichever pods have come
  // since.
  void name_pod_sets(std::vector<PodSetDraft>& sets, const std::string& prefix) {
    if (sets.size() == 1 && prefix.empty()) sets[0].group.name = kOnlyPodSet;
    for (PodSetDraft& set : sets) set.group.name.insert(0, prefix);
    if (!entry_.recorded_admission()) return;
    std::vector<const dialects::PodSetSpec*>& unused = recorded_[prefix];
    std::vector<PodSetDraft*> unnamed;
    unnamed.reserve(sets.size());
    for (PodSetDraft& set : sets) unnamed.push_back(&set);
    for (const bool may_be_smaller : {false, true}) {
      std::erase_if(unnamed, [&](PodSetDraft* set) {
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
    for (PodSetDraft* set : unnamed) set->group.name += sets.size() > 1 ? "-added" : "";
  }

  // Files each pod set of the Kueue Workload under the longest leaf prefix that its name starts
  // with.
  void sort_recorded_pod_sets(const GroupNode& root) {
    add_prefixes(root);
    for (const dialects::PodSetSpec& spec : entry_.kueue_workload->pod_sets) {
      std::string prefix = spec.name;
      while (!prefix.empty() && !recorded_.contains(prefix)) prefix.pop_back();
      recorded_[prefix].push_back(&spec);
    }
  }

  void add_prefixes(const GroupNode& node) {
    if (node.is_leaf) recorded_[node.prefix];
    for (const GroupNode& child : node.children) add_prefixes(child);
  }

  void finish(const PodRecords& unmatched) {
    int64_t placeholders = 0;
    gang().root.for_each_member([&](const Member& member) {
      placeholders += member.pod == PodId::None && !member.late ? 1 : 0;
    });
    check_complete(gang(), gang().root.size() - placeholders, gang().root.size());
    if (!has_live_pods_) gang() = {};
    for (GangSplit::Child& child : split_.children)
      child.spec.increment.edit().is_evictable = !inseparable_.contains(child.pods[0]);
    if (!inseparable_.empty()) {
      split_.is_stable = false;
      split_.awaits_bind |= !split_.children.empty();
    }
    const Blocker unknown{Blocker::Kind::Incomplete, "is in no pod group of " + top_.metadata.name};
    for (PodRecord* record : unmatched) {
      if (is_live(record)) split_.add_single_pod(*record, {.blocker = unknown});
    }
    std::erase_if(entry_.deleted_pods, [](const PodRecord& record) { return !record.rank; });
  }

  WorkloadEntry& entry_;
  const dialects::PodGroup& top_;
  const SplitContext& context_;
  bool has_begun_ = false;
  bool has_live_pods_ = false;
  std::map<std::string, std::vector<const dialects::PodSetSpec*>> recorded_;  // by prefix
  absl::flat_hash_set<const PodRecord*> inseparable_;
  GangTree tree_;
  GangSplit split_;
};

}  // namespace

GangSplit split_group(WorkloadEntry& entry, const dialects::PodGroup& group, const PodRecords& pods,
                      const SplitContext& context) {
  return GroupSplitter(entry, group, context).run(pods);
}

}  // namespace muster::cache
