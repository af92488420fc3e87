#include "dialects/grove/pod_gang.h"

#include <fmt/format.h>

#include "dialects/fields.h"

namespace muster::dialects::grove {
namespace {

using formats::InputError;
using formats::Value;

constexpr size_t kMaxPodGroups = 1024;

// Grove names levels by node label. A preferred level is nested inside the required one.
Group within_constraint(Group group, const Value& owner) {
  using enum TopologyRequest::Kind;
  const Value pack = owner["topologyConstraint"]["packConstraint"];
  for (const auto& [kind, field] :
       {std::pair(Preferred, "preferred"), std::pair(Required, "required")}) {
    const std::string level = pack[field].text();
    if (level.empty()) continue;
    if (!group.topology_request.level.empty()) group = {.children = {std::move(group)}};
    group.topology_request = {.kind = kind, .level = level, .any_label = true};
  }
  return group;
}

Group decode_pod_group(const Value& fields, PodGang& gang) {
  const std::string name = fields["name"].text();
  if (name.empty()) fields.reject("name is missing");
  if (!gang.groups.insert(name).second) throw InputError("has two pod groups named " + name);
  const int minimum = decode_int32(fields["minReplicas"], 0, kMaxWorkloadPods, 0);
  if ((gang.minimum += minimum) > kMaxWorkloadPods)
    throw InputError(fmt::format("its minReplicas add up to over {}", kMaxWorkloadPods));
  for (const Value& pod : fields["podReferences"].items())
    gang.groups_by_pod[pod["name"].text()] = name;
  return within_constraint({.name = name, .quorum = CopyOnWrite(Quorum{.pods = minimum})}, fields);
}

}  // namespace

// Falls back on the pod's label, because the operator lists a pod only after creating it.
const std::string* PodGang::group_of(const Pod& pod) const {
  if (const auto listed = groups_by_pod.find(pod.metadata.name); listed != groups_by_pod.end())
    return &listed->second;
  const std::string* clique = pod.spec.labels.find("grove.io/podclique");
  return clique && groups.contains(*clique) ? clique : nullptr;
}

PodGang decode_pod_gang(const Value& spec) {
  PodGang gang;
  std::map<std::string, Group> loose;
  for (const Value& fields : spec["podgroups"].items()) {
    if (loose.size() == kMaxPodGroups)
      throw InputError(fmt::format("has over {} pod groups", kMaxPodGroups));
    loose[fields["name"].text()] = decode_pod_group(fields, gang);
  }
  if (loose.empty()) throw InputError("spec.podgroups is missing");
  Group root;
  for (const Value& config : spec["topologyConstraintGroupConfigs"].items()) {
    Group together;
    for (const std::string& name : config["podGroupNames"].texts()) {
      auto own = loose.extract(name);
      if (!own)
        config.reject(name +
                      (gang.groups.contains(name) ? " is in two groups" : " is no pod group"));
      together.children.push_back(std::move(own.mapped()));
    }
    if (!together.children.empty())
      root.children.push_back(within_constraint(std::move(together), config));
  }
  for (auto& [name, group] : loose) root.children.push_back(std::move(group));
  gang.tree = within_constraint(std::move(root), spec);
  return gang;
}

}  // namespace muster::dialects::grove
