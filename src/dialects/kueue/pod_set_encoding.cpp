#include "dialects/kueue/pod_set_encoding.h"

#include <map>
#include <string>
#include <utility>

#include <boost/json/serialize.hpp>

#include "dialects/core/template_encoding.h"
#include "dialects/json_edits.h"
#include "dialects/kueue/stored_pod_sets.h"
#include "dialects/request_builders.h"

namespace muster::dialects {
namespace {

namespace json = boost::json;

json::object encode_topology_request(const PodSetTopology& network) {
  const TopologyRequest& topology = network.topology;
  json::object request;
  if (topology.kind == TopologyRequest::Kind::Required) request["required"] = topology.level;
  if (topology.kind == TopologyRequest::Kind::Preferred) request["preferred"] = topology.level;
  if (topology.kind == TopologyRequest::Kind::Unconstrained) request["unconstrained"] = true;
  if (!topology.slices.empty()) {
    request["podSetSliceRequiredTopology"] = topology.slices[0].level;
    request["podSetSliceSize"] = topology.slices[0].size;
  }
  if (!network.pod_set_group.empty()) request["podSetGroupName"] = network.pod_set_group;
  return request;
}

json::object encode_pod_set(const PodSetSpec& set) {
  json::object encoded = {
      {"name", set.name}, {"count", set.count}, {"template", parse_source(set.pods)}};
  mapping_at(encoded["template"], {"metadata", "annotations"}).erase(kPodSetsAnnotation);
  if (set.min_count) encoded["minCount"] = *set.min_count;
  if (set.pods.common->network != PodSetTopology{})
    encoded["topologyRequest"] = encode_topology_request(set.pods.common->network);
  return encoded;
}

// Renames a pod set, and records in an annotation the true pod sets that it stands for.
json::object store_as(const std::string& name, json::object set, const json::array& parts) {
  set["name"] = name;
  mapping_at(set["template"], {"metadata", "annotations"})[kPodSetsAnnotation] =
      json::serialize(parts);
  return set;
}

// v1beta1 lists the domains. v1beta2 has a slice, with one column of values for each level.
json::object encode_topology_assignment(const TopologyAssignment& topology, bool old_api) {
  json::object encoded = {{"levels", json::array(topology.levels.begin(), topology.levels.end())}};
  json::array domains;
  json::array counts;
  std::vector<json::array> roots(topology.levels.size());
  for (const auto& [values, pods] : topology.domains) {
    domains.push_back({{"values", json::array(values.begin(), values.end())}, {"count", pods}});
    counts.emplace_back(pods);
    for (size_t level = 0; level < values.size(); ++level) roots[level].emplace_back(values[level]);
  }
  if (old_api) {
    encoded["domains"] = std::move(domains);
    return encoded;
  }
  json::array levels;
  for (const json::array& values : roots) {
    levels.push_back(json::object{{"individual", json::object{{"roots", values}}}});
  }
  encoded["slices"].emplace_array().push_back(
      {{"domainCount", counts.size()},
       {"valuesPerLevel", std::move(levels)},
       {"podCounts", json::object{{"individual", counts}}}});
  return encoded;
}

json::object encode_assignment(const std::string& name, const PodSetAssignment& assignment) {
  json::object usage;
  for (const auto& [resource, amount] : assignment.usage)
    usage[resource] = format_amount(resource, amount);
  return {{"name", name},
          {"count", assignment.pods},
          {"flavors", mapping_of(assignment.flavors)},
          {"resourceUsage", std::move(usage)}};
}

// Merged pod sets get one assignment, their sum. Their own assignments are added to `apart`.
json::array encode_assignments(const SetWorkloadStatus& change, json::array& apart) {
  const StoredNames& names = change.status.stored_names;
  json::array assignments;
  PodSetAssignment sum;
  for (const PodSetAssignment& assignment : change.status.admission->pod_sets) {
    const std::string& stored = stored_name(names, assignment.pod_set);
    if (is_merged(names, assignment.pod_set)) {
      apart.push_back(encode_assignment(assignment.pod_set, assignment));
      sum.pod_set = stored;
      sum.pods += assignment.pods;
      sum.usage.add(assignment.usage);
      sum.flavors.insert(assignment.flavors.begin(), assignment.flavors.end());
      continue;
    }
    json::object set = encode_assignment(stored, assignment);
    if (const auto topology = change.topology_assignments.find(assignment.pod_set);
        topology != change.topology_assignments.end())
      set["topologyAssignment"] =
          encode_topology_assignment(topology->second, change.object.old_api);
    assignments.push_back(std::move(set));
  }
  if (!apart.empty()) assignments.push_back(encode_assignment(sum.pod_set, sum));
  return assignments;
}

// Likewise, the counts of merged pod sets are summed, and their own are added to `apart`.
json::value encode_reclaimable(const WorkloadStatus& status, json::array& apart) {
  std::map<std::string, int> counts;
  for (const auto& [name, count] : status.reclaimable) {
    counts[stored_name(status.stored_names, name)] += count;
    if (is_merged(status.stored_names, name))
      apart.push_back(json::object{{"name", name}, {"count", count}});
  }
  json::array list;
  for (const auto& [name, count] : counts)
    list.push_back(json::object{{"name", name}, {"count", count}});
  return list.empty() ? json::value() : std::move(list);
}

}  // namespace

json::array encode_pod_sets(const std::vector<PodSetSpec>& sets, size_t max_sets) {
  const StoredNames names = choose_stored_names(sets, max_sets);
  json::array encoded;
  json::array merged;
  int64_t merged_pods = 0;
  for (const PodSetSpec& set : sets) {
    if (!names.contains(set.name)) {
      encoded.push_back(encode_pod_set(set));
    } else if (is_merged(names, set.name)) {
      merged.push_back(encode_pod_set(set));
      merged_pods += set.count;
    } else {
      encoded.push_back(store_as(names.at(set.name), encode_pod_set(set),
                                 json::array(1, json::object{{"name", set.name}})));
    }
  }
  if (merged.empty()) return encoded;
  const json::object all = {{"count", merged_pods}, {"template", merged[0].at("template")}};
  encoded.push_back(store_as(names.at(sets.back().name), all, merged));
  return encoded;
}

json::object encode_pod_set_status(const SetWorkloadStatus& change) {
  const WorkloadStatus& status = change.status;
  json::array assignments_apart;
  json::array reclaimable_apart;
  json::object encoded = {{"reclaimablePods", encode_reclaimable(status, reclaimable_apart)}};
  json::value admission;
  if (status.admission && (change.sets_admission || !status.stored_names.empty())) {
    admission = {{"clusterQueue", status.admission->queue},
                 {"podSetAssignments", encode_assignments(change, assignments_apart)}};
  }
  if (change.sets_admission) encoded["admission"] = std::move(admission);

  Conditions conditions;
  for (const Condition& condition : status.conditions) {
    if (condition.type != kPodSetsCondition) conditions.set(condition);
  }
  if (!assignments_apart.empty()) {
    const json::object apart = {{"podSetAssignments", std::move(assignments_apart)},
                                {"reclaimablePods", std::move(reclaimable_apart)}};
    conditions.set({std::string(kPodSetsCondition), true, "Merged", json::serialize(apart),
                    status.admission->since});
  }
  encoded["conditions"] = encode_conditions(conditions);
  return encoded;
}

}  // namespace muster::dialects
