#include "scheduler/cache/gangs/gang_split.h"

#include <algorithm>

#include "dialects/volcano/group.h"
#include "scheduler/cache/gangs/increments.h"
#include "scheduler/cache/group_ranks.h"
#include "scheduler/cache/workloads.h"

namespace muster::cache {
namespace {

// Recovers a running gang's minimum after a restart, from the annotation on its bound pods. Without
// that annotation, the minimum is the number of pods that the gang started with.
int minimum_at_start(const PodRecords& pods) {
  Time start = kNever;
  int stated = INT32_MAX;
  for (const PodRecord* record : pods) {
    if (!record->running()) continue;
    start = std::min(start, record->pod.started);
    stated = std::min(stated, record->pod.bound_minimum.value_or(INT32_MAX));
  }
  if (stated != INT32_MAX) return stated;
  return static_cast<int>(std::ranges::count_if(pods, [&](const PodRecord* record) {
    const dialects::Pod& pod = record->pod;
    return pod.phase == dialects::Phase::Succeeded ||
           (pod.live() && (pod.bound() || pod.metadata.created <= start));
  }));
}

int recorded_pods(const dialects::KueueWorkload& record, const std::string& pod_set) {
  int64_t sum = 0;
  for (const dialects::PodSetSpec& set : record.pod_sets)
    sum += pod_set.empty() || set.name == pod_set ? set.count : 0;
  return static_cast<int>(std::min(sum, kMaxWorkloadPods));
}

}  // namespace

const WorkloadEntry* SplitContext::find(const WorkloadKey& key) const {
  const auto entry = entries.find(key);
  return entry == entries.end() ? nullptr : &entry->second;
}

WorkloadKey single_pod_key(const PodRecord& record) {
  return {record.pod.metadata.ns, record.pod.metadata.name};
}

void GangSplit::add_single_pod(PodRecord& record, ChildWorkload child) {
  children.push_back({single_pod_key(record), {&record}, std::move(child)});
}

GangSplit split_into_pods(const PodRecords& pods) {
  GangSplit split{.has_gang = false};
  for (PodRecord* record : pods) {
    if (record->pod.live()) split.add_single_pod(*record, {});
  }
  return split;
}

GangSplit split_into_replicas(const WorkloadEntry& entry, const PodRecords& pods) {
  const WorkloadKey& owner = *entry.key;
  GangSplit split{.has_gang = false};
  std::map<std::string, GangSplit::Child> replicas;
  for (PodRecord* record : pods) {
    const dialects::PodTemplate& spec = record->pod.spec;
    ChildWorkload child;
    std::string suffix;
    if (entry.group) {
      child.pod_set = spec.common->link->entry;
      suffix =
          child.pod_set + (spec.common->link->copy.empty() ? "" : '-' + spec.common->link->copy);
    } else if (const std::string* number = spec.labels.find(entry.framework->gang_label)) {
      suffix = *number;
    } else {
      child.blocker = {.message = "has no label " + entry.framework->gang_label};
      if (record->pod.live()) split.add_single_pod(*record, std::move(child));
      continue;
    }
    const WorkloadKey key{owner.ns, owner.name + '-' + suffix, WorkloadKey::Kind::PodGroup};
    replicas.try_emplace(suffix, GangSplit::Child{key, {}, child})
        .first->second.pods.push_back(record);
  }
  for (auto& [suffix, replica] : replicas) split.children.push_back(std::move(replica));
  return split;
}

int keep_places_of_replicas(WorkloadEntry& entry, GangSplit& split, const SplitContext& context) {
  const dialects::FrameworkJob* service = entry.framework.get();
  if (!service || !service->is_service || service->roles.empty() || service->metadata.deleting)
    return 0;
  const int wanted =
      service->gang == dialects::GangMode::PerReplica ? service->gangs : service->roles[0].count();
  int running = 0;
  std::vector<ChildWorkload*> waiting;
  for (GangSplit::Child& replica : split.children) {
    if (std::ranges::any_of(replica.pods, &PodRecord::running)) {
      ++running;
    } else if (std::ranges::any_of(replica.pods, &PodRecord::waiting)) {
      waiting.push_back(&replica.spec);
    }
  }
  int& most = entry.gang_state->most_replicas;
  const auto started = std::ranges::count_if(entry.gang_state->children, [&](WorkloadId id) {
    return context.engine.start_of(id).first != kNever;
  });
  most = std::min(wanted, std::max({most, running, static_cast<int>(started)}));
  const bool has_surge = running > 0 && running + std::ssize(waiting) > wanted;
  int places = most - running;
  for (ChildWorkload* replica : waiting) {
    replica->is_surge = has_surge && places <= 0 && most == wanted;
    if (places-- > 0 || replica->is_surge) replica->created = service->metadata.created;
  }
  return std::max(0, places);
}

GangSplit split_job(WorkloadEntry& entry, const PodRecords& pods, const SplitContext& context) {
  const dialects::Job& job = *entry.job;
  auto wanted = static_cast<int>(job.pods_when_running(0));
  // In Volcano's and YuniKorn's queues, the pods of a Job that is no gang are charged one by one.
  const TopologyRequest& wish = job.pods.common->network.topology;
  if (!job.is_gang() && entry.queue.empty() &&
      (wish.level.empty() || dialects::volcano::is_soft(wish))) {
    if (job.group_min_members == 0) return split_into_pods(pods);
    wanted = std::min(wanted, job.group_min_members);
  }
  const bool has_begun = std::ranges::any_of(pods, &PodRecord::running) ||
                         (!job.suspended && entry.recorded_admission());
  const int minimum =
      minimum_of_run(entry, entry.gang_state->roles[""].run, "", {wanted, true, has_begun}, pods);
  GangTree tree;
  GangSplit split{.gang = job_tree(entry, pods, minimum)};
  if (split.gang.root.members.empty()) return split;
  tree.root = std::move(split.gang.root);
  for (PodRecord* record : pods) {
    if (!record->rank || record->pod.phase == dialects::Phase::Succeeded) continue;
    const auto known = tree.pods.find(*record->rank);
    const auto claim = [](const PodRecord* one) {
      return std::pair(one->pod.live(), one->running());
    };
    if (known == tree.pods.end() || claim(record) > claim(known->second)) tree.add(*record);
  }
  split_at_quorum(entry, std::move(tree), context, split);
  check_job_pods(entry, split.gang);
  return split;
}

std::optional<PositionRange> positions_in_job(const WorkloadEntry& entry,
                                              const dialects::Pod& pod) {
  if (!pod.owner || is_different_object(entry.job->metadata, *pod.owner)) return std::nullopt;
  if (!pod.completion_index) return PositionRange{};
  return *pod.completion_index < kMaxWorkloadPods
             ? std::optional(PositionRange{"", *pod.completion_index, 1})
             : std::nullopt;
}

void sort_by_seniority(PodRecords& live) {
  const auto claim = [](const PodRecord* record) {
    return std::tuple(!record->rank && !record->pod.bound_rank, !record->pod.bound());
  };
  const auto newcomers = std::ranges::stable_partition(
      live, [&](const PodRecord* record) { return !std::get<0>(claim(record)); });
  PodRecords sorted(newcomers.begin(), newcomers.end());
  sort_by_name(sorted);
  std::ranges::copy(sorted, newcomers.begin());
  std::ranges::stable_sort(live, {}, claim);
}

int minimum_of_run(const WorkloadEntry& entry, RoleState::Run& run, const std::string& pod_set,
                   const RunDemand& demand, const PodRecords& pods) {
  int minimum = demand.wanted;
  if (entry.recorded_admission()) {
    minimum = std::min(minimum, recorded_pods(*entry.kueue_workload, pod_set));
  } else if (!demand.has_begun) {
    run = {};
  } else if (!run.minimum && demand.resizes && !demand.is_later) {
    const bool cannot_have_grown = entry.framework && entry.framework->generation == 1;
    run.minimum = cannot_have_grown ? demand.wanted : minimum_at_start(pods);
  }
  if (demand.resizes) minimum = std::min(minimum, run.minimum.value_or(INT32_MAX));
  run.minimum = minimum;
  return minimum;
}

std::optional<int> unrecorded_minimum(const WorkloadEntry& entry, const dialects::Pod& pod) {
  if (!entry.gang_state || !entry.gang_state->has_gang || entry.kueue_workload) return std::nullopt;
  std::string name;
  if (const dialects::FrameworkJob* framework = entry.gang_state->framework.get()) {
    const std::vector<size_t> roles = framework->roles_of(pod);
    if (roles.empty() || !framework->resizes) return std::nullopt;
    name = framework->roles[roles[0]].name;
  }
  const auto role_state = entry.gang_state->roles.find(name);
  return role_state == entry.gang_state->roles.end() ? std::nullopt
                                                     : role_state->second.run.minimum;
}

}  // namespace muster::cache
