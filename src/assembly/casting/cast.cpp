#include "assembly/casting/cast.h"

#include <algorithm>

#include "assembly/casting/increments.h"
#include "assembly/group_ranks.h"
#include "assembly/workloads.h"
#include "dialects/volcano/group.h"

namespace muster::assembly {
namespace {

// After a restart only its pods say. If none was bound with a minimum, those count that it began
// with.
int minimum_at_start(const Records& pods) {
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

int recorded_pods(const dialects::WorkloadObject& record, const std::string& pod_set) {
  int64_t sum = 0;
  for (const dialects::PodSetSpec& set : record.pod_sets)
    sum += pod_set.empty() || set.name == pod_set ? set.count : 0;
  return static_cast<int>(std::min(sum, kMaxWorkloadPods));
}

}  // namespace

const Assembly* Stage::find(const Identity& identity) const {
  const auto entry = assemblies.find(identity);
  return entry == assemblies.end() ? nullptr : &entry->second;
}

Identity lone_identity(const PodRecord& record) {
  return {record.pod.metadata.space, record.pod.metadata.name};
}

void Cast::add_lone(PodRecord& record, Annex annex) {
  extras.push_back({lone_identity(record), {&record}, std::move(annex)});
}

Cast cast_one_by_one(const Records& pods) {
  Cast cast{.has_gang = false};
  for (PodRecord* record : pods) {
    if (record->pod.live()) cast.add_lone(*record, {});
  }
  return cast;
}

Cast cast_replicas(const Assembly& assembly, const Records& pods) {
  const Identity& owner = *assembly.identity;
  Cast cast{.has_gang = false};
  std::map<std::string, Cast::Extra> replicas;
  for (PodRecord* record : pods) {
    const dialects::PodTemplate& spec = record->pod.spec;
    Annex annex;
    std::string suffix;
    if (assembly.group) {
      annex.pod_set = spec.common->link->entry;
      suffix =
          annex.pod_set + (spec.common->link->copy.empty() ? "" : '-' + spec.common->link->copy);
    } else if (const std::string* number = spec.labels.find(assembly.framework->gang_label)) {
      suffix = *number;
    } else {
      annex.blocker = {.message = "has no label " + assembly.framework->gang_label};
      if (record->pod.live()) cast.add_lone(*record, std::move(annex));
      continue;
    }
    const Identity identity{owner.space, owner.name + '-' + suffix, Identity::Kind::PodGroup};
    replicas.try_emplace(suffix, Cast::Extra{identity, {}, annex})
        .first->second.pods.push_back(record);
  }
  for (auto& [suffix, replica] : replicas) cast.extras.push_back(std::move(replica));
  return cast;
}

int keep_places_of_replicas(Assembly& assembly, Cast& cast, const Stage& stage) {
  const dialects::Framework* service = assembly.framework.get();
  if (!service || !service->is_service || service->roles.empty() || service->metadata.deleting)
    return 0;
  const int wanted =
      service->gang == dialects::Gang::PerReplica ? service->gangs : service->roles[0].count();
  int running = 0;
  std::vector<Annex*> waiting;
  for (Cast::Extra& replica : cast.extras) {
    if (std::ranges::any_of(replica.pods, &PodRecord::running)) {
      ++running;
    } else if (std::ranges::any_of(replica.pods, &PodRecord::waiting)) {
      waiting.push_back(&replica.annex);
    }
  }
  int& most = assembly.casting->most_replicas;
  const auto started = std::ranges::count_if(assembly.casting->annexes, [&](WorkloadId id) {
    return stage.engine.start_of(id).first != kNever;
  });
  most = std::min(wanted, std::max({most, running, static_cast<int>(started)}));
  const bool has_surge = running > 0 && running + std::ssize(waiting) > wanted;
  int places = most - running;
  for (Annex* replica : waiting) {
    replica->is_surge = has_surge && places <= 0 && most == wanted;
    if (places-- > 0 || replica->is_surge) replica->created = service->metadata.created;
  }
  return std::max(0, places);
}

Cast cast_job(Assembly& assembly, const Records& pods, const Stage& stage) {
  const dialects::Job& job = *assembly.job;
  auto wanted = static_cast<int>(job.pods_when_running(0));
  // In Volcano's and YuniKorn's queues, the pods of a Job that is no gang are charged one by one.
  const TopologyWish& wish = job.pods.common->network.wish;
  if (!job.is_gang() && assembly.queue.empty() &&
      (wish.level.empty() || dialects::volcano::is_soft(wish))) {
    if (job.least_members == 0) return cast_one_by_one(pods);
    wanted = std::min(wanted, job.least_members);
  }
  const bool has_begun = std::ranges::any_of(pods, &PodRecord::running) ||
                         (!job.suspended && assembly.recorded_admission());
  const int minimum = minimum_of_run(assembly, assembly.casting->sections[""].run, "",
                                     {wanted, true, has_begun}, pods);
  GangTree tree;
  Cast cast{.gang = job_tree(assembly, pods, minimum)};
  if (cast.gang.root.members.empty()) return cast;
  tree.root = std::move(cast.gang.root);
  for (PodRecord* record : pods) {
    if (!record->rank || record->pod.phase == dialects::Phase::Succeeded) continue;
    const auto known = tree.pods.find(*record->rank);
    const auto claim = [](const PodRecord* one) {
      return std::pair(one->pod.live(), one->running());
    };
    if (known == tree.pods.end() || claim(record) > claim(known->second)) tree.add(*record);
  }
  divide(assembly, std::move(tree), stage, cast);
  check_job_pods(assembly, cast.gang);
  return cast;
}

std::optional<Seats> seats_in_job(const Assembly& assembly, const dialects::Pod& pod) {
  if (!pod.owner || is_namesake(assembly.job->metadata, *pod.owner)) return std::nullopt;
  if (!pod.completion_index) return Seats{};
  return *pod.completion_index < kMaxWorkloadPods
             ? std::optional(Seats{"", *pod.completion_index, 1})
             : std::nullopt;
}

void sort_by_claim(Records& live) {
  const auto claim = [](const PodRecord* record) {
    return std::tuple(!record->rank && !record->pod.bound_rank, !record->pod.bound());
  };
  const auto newcomers = std::ranges::stable_partition(
      live, [&](const PodRecord* record) { return !std::get<0>(claim(record)); });
  Records sorted(newcomers.begin(), newcomers.end());
  sort_by_name(sorted);
  std::ranges::copy(sorted, newcomers.begin());
  std::ranges::stable_sort(live, {}, claim);
}

int minimum_of_run(const Assembly& assembly, Section::Run& run, const std::string& pod_set,
                   const Demand& demand, const Records& pods) {
  int minimum = demand.wanted;
  if (assembly.recorded_admission()) {
    minimum = std::min(minimum, recorded_pods(*assembly.record, pod_set));
  } else if (!demand.has_begun) {
    run = {};
  } else if (!run.minimum && demand.resizes && !demand.is_later) {
    const bool cannot_have_grown = assembly.framework && assembly.framework->generation == 1;
    run.minimum = cannot_have_grown ? demand.wanted : minimum_at_start(pods);
  }
  if (demand.resizes) minimum = std::min(minimum, run.minimum.value_or(INT32_MAX));
  run.minimum = minimum;
  return minimum;
}

std::optional<int> unrecorded_minimum(const Assembly& assembly, const dialects::Pod& pod) {
  if (!assembly.casting || !assembly.casting->has_gang || assembly.record) return std::nullopt;
  std::string name;
  if (const dialects::Framework* framework = assembly.casting->framework.get()) {
    const std::vector<size_t> roles = framework->roles_of(pod);
    if (roles.empty() || !framework->resizes) return std::nullopt;
    name = framework->roles[roles[0]].name;
  }
  const auto section = assembly.casting->sections.find(name);
  return section == assembly.casting->sections.end() ? std::nullopt : section->second.run.minimum;
}

}  // namespace muster::assembly
