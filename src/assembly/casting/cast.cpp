#include "assembly/casting/cast.h"

#include <algorithm>

#include <fmt/format.h>

#include "assembly/group_ranks.h"

namespace muster::assembly {
namespace {

constexpr size_t kMostAnchors = 8;

// After a restart nothing else says how large it was: a pod that came after its start was added.
int founders_among(const Records& pods) {
  Time start = kNever;
  for (const PodRecord* record : pods) {
    if (record->running()) start = std::min(start, record->pod.started);
  }
  return static_cast<int>(std::ranges::count_if(pods, [&](const PodRecord* record) {
    const dialects::Pod& pod = record->pod;
    return pod.phase == dialects::Phase::Succeeded ||
           (pod.live() && (pod.bound() || pod.metadata.created <= start));
  }));
}

Places recorded(const dialects::WorkloadObject& record, const std::string& prefix) {
  Places sum;
  for (const dialects::PodSetSpec& set : record.pod_sets) {
    const bool is_prefix = prefix.empty() || prefix.ends_with('-');
    if (is_prefix ? !set.name.starts_with(prefix) : set.name != prefix) continue;
    const Allotment* allotment = record.status.admission->find(set.name);
    const auto returned = record.status.reclaimable.find(set.name);
    sum.places += std::min<int>(set.count, kMaxWorkloadPods);
    if (!allotment) continue;
    sum.members += std::clamp<int>(
        allotment->pods - (returned == record.status.reclaimable.end() ? 0 : returned->second), 0,
        kMaxWorkloadPods);
  }
  return sum;
}

}  // namespace

void Cast::add_lone(PodRecord& record, Annex annex) {
  const dialects::Metadata& pod = record.pod.metadata;
  extras.push_back({{pod.space, pod.name}, {&record}, std::move(annex)});
}

Cast cast_one_by_one(const Records& pods) {
  Cast cast{.has_gang = false};
  for (PodRecord* record : pods) {
    record->pod.live() ? cast.add_lone(*record, {}) : cast.kept.push_back(record);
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
    } else if (record->pod.live()) {
      annex.blocker = {.message = "has no label " + assembly.framework->gang_label};
      cast.add_lone(*record, std::move(annex));
      continue;
    } else {
      cast.kept.push_back(record);
      continue;
    }
    const Identity identity{owner.space, owner.name + '-' + suffix, Identity::Kind::PodGroup};
    replicas.try_emplace(suffix, Cast::Extra{identity, {}, annex})
        .first->second.pods.push_back(record);
  }
  for (auto& [suffix, replica] : replicas) cast.extras.push_back(std::move(replica));
  return cast;
}

Cast cast_job(Assembly& assembly, const Records& pods, const Stage& stage) {
  const dialects::Job& job = *assembly.job;
  auto wanted = static_cast<int>(job.pods_when_running(0));
  // In Volcano's and YuniKorn's queues, the pods of a Job that is no gang are charged one by one.
  if (!job.is_gang() && assembly.queue.empty() && job.pods.common->network.wish.level.empty()) {
    if (job.least_members == 0) return cast_one_by_one(pods);
    wanted = std::min(wanted, job.least_members);
  }
  Cast cast;
  Records live;
  for (PodRecord* record : pods) (record->pod.live() ? live : cast.kept).push_back(record);
  const bool has_begun = std::ranges::any_of(live, &PodRecord::running) ||
                         (!job.suspended && assembly.recorded_admission());
  Section::Run& run = assembly.casting->sections[""].run;
  const Places allowance = allow(assembly, run, "", {wanted, true, has_begun}, live);
  assembly.casting->job_pods = allowance.members;
  sort_by_claim(live);
  const Annex annex{
      .blocker = wait_for_gang(assembly, std::ranges::any_of(live, &PodRecord::running)),
      .spare = true,
      .wish = {job.pods.common->network.wish.kind, job.pods.common->network.wish.level},
      .anchors = anchors_among(live, stage.engine),
      .pod_set = "main"};
  int places = allowance.members;
  for (PodRecord* record : live) {
    places-- > 0 ? cast.kept.push_back(record) : cast.add_lone(*record, annex);
  }
  cast.awaits_bind = annex.blocker.has_value();
  return cast;
}

void sort_by_claim(Records& live) {
  const auto claim = [](const PodRecord* record) {
    const bool has_place = !record->assembly->is_lone_annex() && record->rank;
    return std::tuple(!has_place && !record->pod.bound_rank, !record->pod.bound());
  };
  const auto newcomers = std::ranges::stable_partition(
      live, [&](const PodRecord* record) { return !std::get<0>(claim(record)); });
  Records sorted(newcomers.begin(), newcomers.end());
  sort_by_name(sorted);
  std::ranges::copy(sorted, newcomers.begin());
  std::ranges::stable_sort(live, {}, claim);
}

std::vector<std::string> anchors_among(const Records& pods, const engine::Engine& engine) {
  std::vector<std::string> anchors;
  for (const PodRecord* record : pods) {
    if (anchors.size() == kMostAnchors) break;
    const Node* node = record->pod.live() ? engine.node_of(record->id) : nullptr;
    if (node && std::ranges::count(anchors, node->name) == 0) anchors.push_back(node->name);
  }
  return anchors;
}

std::optional<Blocker> wait_for_gang(const Assembly& assembly, bool has_begun) {
  const bool is_stopping = (assembly.recorded_admission() && assembly.record->evicted()) ||
                           assembly.submission()->suspended;
  if (has_begun && !is_stopping) return std::nullopt;
  return Blocker{Blocker::Kind::Held, fmt::format("is above the minimum of {}, which starts first",
                                                  assembly.identity->name)};
}

Places allow(const Assembly& assembly, Section::Run& run, const std::string& prefix,
             const Demand& demand, const Records& pods) {
  const bool is_admitted = assembly.recorded_admission() != nullptr;
  Places allowance{demand.wanted, demand.wanted};
  if (is_admitted) {
    allowance = recorded(*assembly.record, prefix);
  } else if (!demand.has_begun) {
    run = {};
  } else if (!run.tenure && demand.resizes && !demand.is_later) {
    const bool cannot_have_grown = assembly.framework && assembly.framework->generation == 1;
    run.tenure = cannot_have_grown ? demand.wanted : founders_among(pods);
  }
  allowance.places = std::min(allowance.places, demand.wanted);
  if (demand.resizes) allowance.places = std::min(allowance.places, run.tenure.value_or(INT32_MAX));
  run.tenure = allowance.places;
  allowance.members =
      std::min({allowance.members, allowance.places, run.limit.value_or(INT32_MAX)});
  return allowance;
}

}  // namespace muster::assembly
