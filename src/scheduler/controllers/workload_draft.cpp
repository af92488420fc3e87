#include "scheduler/controllers/workload_draft.h"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "scheduler/cache/queue_binding.h"

namespace muster::controllers {
namespace {

using cache::WorkloadEntry;
using dialects::KueueWorkload;

void name_owners(const WorkloadEntry& entry, const Workload& workload,
                 KueueWorkload& kueue_workload) {
  kueue_workload.of_group = entry.key->kind == cache::WorkloadKey::Kind::PodGroup;
  if (const dialects::OwnerObject* owner = entry.owner_object();
      owner && !kueue_workload.of_group) {
    kueue_workload.owners = {{owner->type(), owner->metadata.name, owner->metadata.uid}};
    kueue_workload.owners_api_version = owner->endpoint.api_version();
    return;
  }
  workload.root.for_each_member([&](const Member& member) {
    if (member.pod == PodId::None) return;
    const dialects::ObjectMeta& pod = entry.pods.at(member.pod)->pod.metadata;
    kueue_workload.owners.push_back({"Pod", pod.name, pod.uid});
  });
}

dialects::TopologyAssignment topology_assignment_of(WorkloadId id, const Group& pod_set,
                                                    const Topology& topology,
                                                    const engine::Engine& engine) {
  const bool by_host = topology.levels.back() == kHostnameLabel;
  dialects::TopologyAssignment result{by_host ? std::vector{topology.levels.back()}
                                              : topology.levels};
  for (const Member& member : pod_set.members) {
    const Node* node = engine.node_of(id, member);
    if (!node) continue;
    std::vector<std::string> values;
    for (const std::string& level : result.levels) {
      const std::string* value = node->labels.find(level);
      values.push_back(value ? *value : node->name);
    }
    if (result.domains.empty() || result.domains.back().first != values)
      result.domains.emplace_back(values, 0);
    ++result.domains.back().second;
  }
  return result;
}

}  // namespace

KueueWorkload draft_kueue_workload(const WorkloadEntry& entry, const Workload& workload,
                                   const dialects::KueueQueues& queues) {
  const dialects::QueueRequest& queue_request = *entry.queue_request();
  KueueWorkload kueue_workload{.spec = {entry.queue, workload.priority},
                               .priority_class = cache::priority_class_of(entry, queues),
                               .time_limit = queue_request.time_limit};
  kueue_workload.pod_sets = entry.owner->pod_sets(entry, workload);
  name_owners(entry, workload, kueue_workload);
  const std::string& ns = entry.key->ns;
  kueue_workload.metadata = {ns, kueue_workload.of_group || kueue_workload.owners.empty()
                                     ? entry.key->name
                                     : dialects::workload_name(kueue_workload.owners[0])};
  const auto queue = queues.local_queues.find(ns + '/' + entry.queue);
  kueue_workload.metadata.old_api =
      queue != queues.local_queues.end() && queue->second.metadata.old_api;
  return kueue_workload;
}

bool describes(const KueueWorkload& kueue_workload, const KueueWorkload& draft) {
  // Pods with more accelerators than the Workload states would not count as members of the gang.
  const auto sizes = [](const KueueWorkload& workload) {
    std::vector<std::tuple<std::string, int, Amount>> counts;
    counts.reserve(workload.pod_sets.size());
    for (const dialects::PodSetSpec& set : workload.pod_sets)
      counts.emplace_back(set.name, set.count,
                          set.pods.shape ? set.pods.shape->requests.accelerators() : 0);
    std::ranges::sort(counts);
    return counts;
  };
  if (sizes(kueue_workload) != sizes(draft) || kueue_workload.time_limit != draft.time_limit)
    return false;
  // An eviction restores a Job's template from its Workload, which would undo an edit that the
  // Workload lacks.
  return draft.owners.empty() || draft.owners[0].kind != dialects::kJobOwner ||
         dialects::same_scheduling_directives(kueue_workload.pod_sets[0].pods,
                                              draft.pod_sets[0].pods);
}

std::map<std::string, dialects::TopologyAssignment> topology_assignments_of(
    WorkloadId id, const engine::Engine& engine) {
  std::map<std::string, dialects::TopologyAssignment> by_pod_set;
  engine.workload(id)->root.for_each_pod_set([&](const Group& pod_set) {
    const PodSetAssignment* assignment = engine.admission(id)->find(pod_set.name);
    if (!assignment) return;
    for (const auto& [resource, name] : assignment->flavors) {
      const Flavor* flavor = engine.quotas().flavor(name);
      const Topology* topology =
          flavor && !flavor->topology.empty() ? engine.topology(flavor->topology) : nullptr;
      if (!topology) continue;
      dialects::TopologyAssignment result = topology_assignment_of(id, pod_set, *topology, engine);
      if (!result.domains.empty()) by_pod_set[pod_set.name] = std::move(result);
      return;
    }
  });
  return by_pod_set;
}

bool applies(const dialects::AdmissionCheckRule& rule, const Admission& admission) {
  const auto has_its_flavor = [&](const PodSetAssignment& assignment) {
    return std::ranges::any_of(assignment.flavors, [&](const auto& entry) {
      return std::ranges::count(rule.flavors, entry.second) > 0;
    });
  };
  return rule.flavors.empty() || std::ranges::any_of(admission.pod_sets, has_its_flavor);
}

dialects::PodEdits flavor_edits(const Admission& admission, const std::string& pod_set,
                                const dialects::KueueQueues& queues) {
  dialects::PodEdits edits;
  if (const PodSetAssignment* assignment = admission.find(pod_set)) {
    for (const auto& [resource, name] : assignment->flavors) {
      const auto flavor = queues.flavors.find(name);
      if (flavor == queues.flavors.end()) continue;
      edits.add({flavor->second.flavor.node_labels, flavor->second.flavor.tolerations});
    }
  }
  return edits;
}

dialects::PodEdits edits_for(const KueueWorkload& kueue_workload, const std::string& pod_set,
                             const dialects::KueueQueues& queues) {
  dialects::PodEdits edits = flavor_edits(*kueue_workload.status.admission, pod_set, queues);
  for (const dialects::AdmissionCheckState& check : kueue_workload.status.checks) {
    if (check.edits.contains(pod_set)) edits.add(check.edits.at(pod_set));
  }
  return edits;
}

dialects::PatchWorkloadSpec set_active(const KueueWorkload& kueue_workload, bool is_active) {
  return {kueue_workload.metadata,
          {kueue_workload.spec.queue, kueue_workload.spec.priority, is_active}};
}

}  // namespace muster::controllers
