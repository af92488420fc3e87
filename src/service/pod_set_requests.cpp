// The parts of a Workload that go by pod set, under the names that the object stores.
#include <algorithm>

#include <boost/json/serialize.hpp>

#include "dialects/json_edits.h"
#include "dialects/kueue/stored_pod_sets.h"
#include "service/encoding.h"

namespace muster::service {
namespace {

namespace json = boost::json;
using dialects::StoredNames;

json::object encode_wish(const dialects::PodSetTopology& network) {
  const TopologyRequest& wish = network.topology;
  json::object request;
  if (wish.kind == TopologyRequest::Kind::Required) request["required"] = wish.level;
  if (wish.kind == TopologyRequest::Kind::Preferred) request["preferred"] = wish.level;
  if (wish.kind == TopologyRequest::Kind::Unconstrained) request["unconstrained"] = true;
  if (!wish.slices.empty()) {
    request["podSetSliceRequiredTopology"] = wish.slices[0].level;
    request["podSetSliceSize"] = wish.slices[0].size;
  }
  if (!network.pod_set_group.empty()) request["podSetGroupName"] = network.pod_set_group;
  return request;
}

json::object encode_pod_set(const dialects::PodSetSpec& set) {
  json::object encoded = {
      {"name", set.name}, {"count", set.count}, {"template", parse_source(set.pods)}};
  dialects::mapping_at(encoded["template"], {"metadata", "annotations"})
      .erase(dialects::kPodSetsAnnotation);
  if (set.min_count) encoded["minCount"] = *set.min_count;
  if (set.pods.common->network != dialects::PodSetTopology{})
    encoded["topologyRequest"] = encode_wish(set.pods.common->network);
  return encoded;
}

json::object store_as(const std::string& name, json::object set, const json::array& parts) {
  set["name"] = name;
  dialects::mapping_at(set["template"], {"metadata", "annotations"})[dialects::kPodSetsAnnotation] =
      json::serialize(parts);
  return set;
}

json::object encode_spread(const controllers::TopologyAssignment& topology_assignment,
                           bool old_api) {
  json::object encoded = {{"levels", json::array(topology_assignment.levels.begin(),
                                                 topology_assignment.levels.end())}};
  json::array domains;
  json::array counts;
  std::vector<json::array> roots(topology_assignment.levels.size());
  for (const auto& [values, pods] : topology_assignment.domains) {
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

json::object encode_assignment(const std::string& name,
                               const PodSetAssignment& pod_set_assignment) {
  json::object usage;
  for (const auto& [resource, amount] : pod_set_assignment.usage)
    usage[resource] = format_amount(resource, amount);
  return {{"name", name},
          {"count", pod_set_assignment.pods},
          {"flavors", dialects::mapping_of(pod_set_assignment.flavors)},
          {"resourceUsage", std::move(usage)}};
}

// The assignments of the pod sets that are stored as one go to `apart`, and their sum here.
json::array encode_assignments(const controllers::SetWorkloadStatus& change, json::array& apart) {
  const StoredNames& names = change.status.stored_names;
  json::array assignments;
  PodSetAssignment sum;
  for (const PodSetAssignment& pod_set_assignment : change.status.admission->pod_sets) {
    const std::string& stored = dialects::stored_name(names, pod_set_assignment.pod_set);
    if (dialects::is_merged(names, pod_set_assignment.pod_set)) {
      apart.push_back(encode_assignment(pod_set_assignment.pod_set, pod_set_assignment));
      sum.pod_set = stored;
      sum.pods += pod_set_assignment.pods;
      sum.usage.add(pod_set_assignment.usage);
      sum.flavors.insert(pod_set_assignment.flavors.begin(), pod_set_assignment.flavors.end());
      continue;
    }
    json::object set = encode_assignment(stored, pod_set_assignment);
    if (const auto topology_assignment =
            change.topology_assignments.find(pod_set_assignment.pod_set);
        topology_assignment != change.topology_assignments.end())
      set["topologyAssignment"] = encode_spread(topology_assignment->second, change.object.old_api);
    assignments.push_back(std::move(set));
  }
  if (!apart.empty()) assignments.push_back(encode_assignment(sum.pod_set, sum));
  return assignments;
}

json::value encode_reclaimable(const dialects::WorkloadStatus& status, json::array& apart) {
  std::map<std::string, int> counts;
  for (const auto& [name, count] : status.reclaimable) {
    counts[dialects::stored_name(status.stored_names, name)] += count;
    if (dialects::is_merged(status.stored_names, name))
      apart.push_back(json::object{{"name", name}, {"count", count}});
  }
  json::array list;
  for (const auto& [name, count] : counts)
    list.push_back(json::object{{"name", name}, {"count", count}});
  return list.empty() ? json::value() : std::move(list);
}

}  // namespace

json::array encode_pod_sets(const std::vector<dialects::PodSetSpec>& sets, size_t most_sets) {
  const StoredNames names = dialects::choose_stored_names(sets, most_sets);
  json::array encoded;
  json::array merged;
  int64_t merged_pods = 0;
  for (const dialects::PodSetSpec& set : sets) {
    if (!names.contains(set.name)) {
      encoded.push_back(encode_pod_set(set));
    } else if (dialects::is_merged(names, set.name)) {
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

json::object encode_pod_set_status(const controllers::SetWorkloadStatus& change) {
  const dialects::WorkloadStatus& status = change.status;
  json::array assignments_apart;
  json::array reclaimable_apart;
  json::object encoded = {{"reclaimablePods", encode_reclaimable(status, reclaimable_apart)}};
  json::value admission;
  if (status.admission && (change.sets_admission || !status.stored_names.empty())) {
    admission = {{"clusterQueue", status.admission->queue},
                 {"podSetAssignments", encode_assignments(change, assignments_apart)}};
  }
  if (change.sets_admission) encoded["admission"] = std::move(admission);

  dialects::Conditions conditions;
  for (const dialects::Condition& condition : status.conditions) {
    if (condition.type != dialects::kPodSetsCondition) conditions.set(condition);
  }
  if (!assignments_apart.empty()) {
    const json::object apart = {{"podSetAssignments", std::move(assignments_apart)},
                                {"reclaimablePods", std::move(reclaimable_apart)}};
    conditions.set({std::string(dialects::kPodSetsCondition), true, "Merged",
                    json::serialize(apart), status.admission->since});
  }
  encoded["conditions"] = encode_conditions(conditions);
  return encoded;
}

}  // namespace muster::service
