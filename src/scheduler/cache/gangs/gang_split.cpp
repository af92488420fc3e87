#include "scheduler/cache/gangs/gang_split.h"

#include <algorithm>

#include "dialects/frameworks/owned_pod_group.h"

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

int recorded_pods(const dialects::KueueWorkload& workload, const std::string& pod_set) {
  int64_t sum = 0;
  for (const dialects::PodSetSpec& set : workload.pod_sets)
    sum += pod_set.empty() || set.name == pod_set ? set.count : 0;
  return static_cast<int>(std::min(sum, kMaxWorkloadPods));
}

// A group whose pods all come from one Job or framework job outlasts its pods, since more may come.
void record_controller_phase(const WorkloadEntry& group, const PodRecords& pods,
                             const SplitContext& context) {
  const std::optional<dialects::OwnerReference> first =
      pods.empty() ? std::nullopt : pods[0]->pod.controller();
  const auto has_first = [&](const PodRecord* record) { return record->pod.controller() == first; };
  const WorkloadEntry* controller =
      group.as_child && group.owner->traits().has_templates ? &group : nullptr;
  if (!controller && first && std::ranges::all_of(pods, has_first))
    controller = context.find(WorkloadKey::of(group.key->ns, first->name, first->kind));
  const dialects::OwnerObject* object = controller ? controller->owner_object() : nullptr;
  group.gang_state->controller_phase = object ? std::optional(object->phase) : std::nullopt;
  group.gang_state->is_controlled_by_job = object && object->type() == dialects::kJobOwner;
}

}  // namespace

const WorkloadEntry* SplitContext::find(const WorkloadKey& key) const {
  const auto entry = entries.find(key);
  return entry == entries.end() ? nullptr : &entry->second;
}

const dialects::PodGroup* SplitContext::find_group(const WorkloadKey& key) const {
  const WorkloadEntry* entry = find(key);
  return entry ? entry->owner->as<dialects::PodGroup>() : nullptr;
}

void choose_split_roles(WorkloadEntry& entry, const dialects::PodGroup* sponsor) {
  const auto* framework = entry.owner->as<dialects::FrameworkJob>();
  if (framework && sponsor && !entry.owner->traits().is_own_pod_group) {
    entry.gang_state->framework = std::make_shared<dialects::FrameworkJob>(
        dialects::with_owned_pod_group(*framework, *sponsor));
  } else {
    entry.gang_state->framework = {entry.owner, framework};
  }
}

GangSplit split_pods(WorkloadEntry& entry, const PodRecords& pods, const SplitContext& context) {
  if (entry.is_group()) record_controller_phase(entry, pods, context);
  return entry.owner->split(entry, pods, context);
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

int keep_places_of_replicas(WorkloadEntry& entry, GangSplit& split, const SplitContext& context) {
  if (!entry.owner->traits().service_replicas) return 0;
  const int wanted = *entry.owner->traits().service_replicas;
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
    if (places-- > 0 || replica->is_surge) replica->created = entry.metadata()->created;
  }
  return std::max(0, places);
}

int minimum_of_run(const WorkloadEntry& entry, RoleState::Run& run, const std::string& pod_set,
                   const RunDemand& demand, const PodRecords& pods) {
  int minimum = demand.wanted;
  if (entry.recorded_admission()) {
    minimum = std::min(minimum, recorded_pods(*entry.kueue_workload, pod_set));
  } else if (!demand.has_begun) {
    run = {};
  } else if (!run.minimum && demand.resizes && !demand.is_later) {
    const dialects::FrameworkJob* framework = entry.gang_state->framework.get();
    const bool cannot_have_grown = framework && framework->generation == 1;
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
