#include "control/records.h"

#include <algorithm>

#include "assembly/enrolment.h"
#include "assembly/workloads.h"

namespace muster::control {
namespace {

using assembly::Assembly;
using dialects::WorkloadObject;

void draft_for_job(const dialects::Job& job, WorkloadObject& record) {
  const auto count = static_cast<int>(job.pods_when_running(0));
  record.pod_sets = {{std::string(assembly::kOnlyPodSet), count, {}, job.pods}};
  if (job.min_parallelism && job.min_parallelism < count)
    record.pod_sets[0].min_count = job.min_parallelism;
}

void draft_for_pods(const Assembly& assembly, const Workload& workload, WorkloadObject& record) {
  workload.root.for_each_pod_set([&](const Group& pod_set) {
    record.pod_sets.push_back({pod_set.name, static_cast<int>(pod_set.members.size())});
    for (const Member& member : pod_set.members) {
      if (member.pod != PodId::None && !record.pod_sets.back().pods.source)
        record.pod_sets.back().pods = assembly.pods.at(member.pod)->pod.spec;
    }
  });
}

// Where the minimum is one for all roles, the pods that were chosen say how it is divided.
void draft_for_roles(const dialects::Framework& framework, const Workload& workload,
                     WorkloadObject& record) {
  for (const dialects::Role& role : framework.roles) {
    const int64_t count =
        role.own_minimum ? workload.root.size_of(role.name).value_or(role.minimum) : role.minimum;
    if (count > 0) record.pod_sets.push_back({role.name, static_cast<int>(count), {}, role.pods});
  }
}

void name_owners(const Assembly& assembly, const Workload& workload, WorkloadObject& record) {
  record.of_group = assembly.identity->kind == assembly::Identity::Kind::PodGroup;
  if (const dialects::Submission* owner = assembly.submission(); owner && !record.of_group) {
    record.owners = {{owner->type(), owner->metadata.name, owner->metadata.uid}};
    record.owners_api_version = owner->endpoint.api_version();
    return;
  }
  workload.root.for_each_member([&](const Member& member) {
    if (member.pod == PodId::None) return;
    const dialects::Metadata& pod = assembly.pods.at(member.pod)->pod.metadata;
    record.owners.push_back({"Pod", pod.name, pod.uid});
  });
}

Spread spread_of(WorkloadId id, const Group& pod_set, const Topology& topology,
                 const engine::Engine& engine) {
  const bool by_host = topology.levels.back() == kHostnameLabel;
  Spread spread{by_host ? std::vector{topology.levels.back()} : topology.levels};
  for (const Member& member : pod_set.members) {
    const Node* node = engine.node_of(id, member);
    if (!node) continue;
    std::vector<std::string> values;
    for (const std::string& level : spread.levels) {
      const std::string* value = node->labels.find(level);
      values.push_back(value ? *value : node->name);
    }
    if (spread.domains.empty() || spread.domains.back().first != values)
      spread.domains.emplace_back(values, 0);
    ++spread.domains.back().second;
  }
  return spread;
}

}  // namespace

std::vector<dialects::PodSetSpec> draft_pod_sets(const Assembly& assembly,
                                                 const Workload& workload) {
  WorkloadObject record;
  if (assembly.job) {
    draft_for_job(*assembly.job, record);
  } else if (assembly.framework) {
    if (workload.root.size() > 0) draft_for_roles(*assembly.framework, workload, record);
  } else {
    draft_for_pods(assembly, workload, record);
  }
  return std::move(record.pod_sets);
}

WorkloadObject draft_record(const Assembly& assembly, const Workload& workload,
                            const assembly::QueueBook& book) {
  const dialects::Queueing& queueing = *assembly.queueing();
  WorkloadObject record{.terms = {assembly.queue, workload.priority},
                        .priority_class = assembly::priority_class_of(assembly, book),
                        .time_limit = queueing.time_limit};
  record.pod_sets = draft_pod_sets(assembly, workload);
  name_owners(assembly, workload, record);
  const std::string& space = assembly.identity->space;
  record.metadata = {space, record.of_group || record.owners.empty()
                                ? assembly.identity->name
                                : dialects::workload_name(record.owners[0])};
  const auto queue = book.local_queues.find(space + '/' + assembly.queue);
  record.metadata.old_api = queue != book.local_queues.end() && queue->second.metadata.old_api;
  return record;
}

bool describes(const WorkloadObject& record, const WorkloadObject& draft) {
  // Pods with more accelerators than the record's would not count as the gang's.
  const auto sizes = [](const WorkloadObject& workload) {
    std::vector<std::tuple<std::string, int, Amount>> counts;
    counts.reserve(workload.pod_sets.size());
    for (const dialects::PodSetSpec& set : workload.pod_sets)
      counts.emplace_back(set.name, set.count,
                          set.pods.shape ? set.pods.shape->requests.accelerators() : 0);
    std::ranges::sort(counts);
    return counts;
  };
  if (sizes(record) != sizes(draft) || record.time_limit != draft.time_limit) return false;
  // A Job's template is put back from its record, so an edit of it must not be lost.
  return draft.owners.empty() || draft.owners[0].kind != dialects::kJobOwner ||
         dialects::same_placing(record.pod_sets[0].pods, draft.pod_sets[0].pods);
}

std::map<std::string, Spread> spreads_of(WorkloadId id, const engine::Engine& engine) {
  std::map<std::string, Spread> spreads;
  engine.workload(id)->root.for_each_pod_set([&](const Group& pod_set) {
    const Allotment* allotment = engine.admission(id)->find(pod_set.name);
    if (!allotment) return;
    for (const auto& [resource, name] : allotment->flavors) {
      const Flavor* flavor = engine.quotas().flavor(name);
      const Topology* topology =
          flavor && !flavor->topology.empty() ? engine.topology(flavor->topology) : nullptr;
      if (!topology) continue;
      Spread spread = spread_of(id, pod_set, *topology, engine);
      if (!spread.domains.empty()) spreads[pod_set.name] = std::move(spread);
      return;
    }
  });
  return spreads;
}

bool applies(const dialects::CheckRule& rule, const Admission& admission) {
  const auto has_its_flavor = [&](const Allotment& allotment) {
    return std::ranges::any_of(allotment.flavors, [&](const auto& entry) {
      return std::ranges::count(rule.flavors, entry.second) > 0;
    });
  };
  return rule.flavors.empty() || std::ranges::any_of(admission.pod_sets, has_its_flavor);
}

dialects::PodEdits flavor_edits(const Admission& admission, const std::string& pod_set,
                                const assembly::QueueBook& book) {
  dialects::PodEdits edits;
  if (const Allotment* allotment = admission.find(pod_set)) {
    for (const auto& [resource, name] : allotment->flavors) {
      const auto flavor = book.flavors.find(name);
      if (flavor == book.flavors.end()) continue;
      edits.add({flavor->second.flavor.node_labels, flavor->second.flavor.tolerations});
    }
  }
  return edits;
}

dialects::PodEdits edits_for(const WorkloadObject& record, const std::string& pod_set,
                             const assembly::QueueBook& book) {
  dialects::PodEdits edits = flavor_edits(*record.status.admission, pod_set, book);
  for (const dialects::CheckState& check : record.status.checks) {
    if (check.edits.contains(pod_set)) edits.add(check.edits.at(pod_set));
  }
  return edits;
}

SetTerms set_active(const WorkloadObject& record, bool is_active) {
  return {record.metadata, {record.terms.queue, record.terms.priority, is_active}};
}

}  // namespace muster::control
