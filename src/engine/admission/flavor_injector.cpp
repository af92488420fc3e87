#include "engine/admission/flavor_injector.h"

#include <algorithm>

namespace muster::engine {
namespace {

constexpr size_t kMaxShapes = 4096;

std::vector<const Flavor*> flavors_of(const PodSetAssignment& assignment,
                                      const QuotaForest& quotas) {
  std::vector<const Flavor*> flavors;
  for (const auto& [resource, name] : assignment.flavors) {
    const Flavor* flavor = quotas.flavor(name);
    if (flavor && std::ranges::count(flavors, flavor) == 0) flavors.push_back(flavor);
  }
  return flavors;
}

}  // namespace

ShapeRef FlavorInjector::apply(const ShapeRef& shape, const std::string& pod_set,
                               const Admission& admission, const QuotaForest& quotas) {
  const PodSetAssignment* assignment = admission.find(pod_set);
  return assignment ? flavored(shape, flavors_of(*assignment, quotas), nullptr) : shape;
}

Workload FlavorInjector::apply(const Workload& workload, const Admission& admission,
                               const QuotaForest& quotas) {
  Workload result = workload;
  apply(result.root, admission, quotas, result);
  return result;
}

void FlavorInjector::apply(Group& group, const Admission& admission, const QuotaForest& quotas,
                           Workload& result) {
  for (Group& child : group.children) apply(child, admission, quotas, result);
  const PodSetAssignment* assignment = admission.find(group.name);
  if (!assignment || group.members.empty()) return;
  if (assignment->pods < std::ssize(group.members)) group.members.resize(assignment->pods);
  if (group.members.empty()) group.topology_request = {};

  const Flavors flavors = flavors_of(*assignment, quotas);
  const auto has_topology = [](const Flavor* flavor) { return !flavor->topology.empty(); };
  if (const auto own = std::ranges::find_if(flavors, has_topology); own != flavors.end()) {
    if (result.topology.empty()) result.topology = (*own)->topology;
    if (result.topology != (*own)->topology) group.topology = (*own)->topology;
  }
  const QueueId queue = quotas.find(admission.queue);
  const bool has_rules = queue != kNone && quotas.queue(queue).node_rules != NodeRules{};
  const NodeRules* rules = has_rules ? &quotas.queue(queue).node_rules : nullptr;
  const auto is_plain = [](const Flavor* flavor) {
    return flavor->node_labels == Labels{} && flavor->tolerations.empty();
  };
  if (!rules && std::ranges::all_of(flavors, is_plain)) return;
  ProfileRef plain;
  ProfileRef flavored_profile;
  for (Member& member : group.members) {
    if (member.profile != plain) {
      plain = member.profile;
      flavored_profile = std::make_shared<PodProfile>(
          PodProfile{flavored(plain->shape, flavors, rules), plain->ns, plain->labels});
    }
    member.profile = flavored_profile;
  }
}

ShapeRef FlavorInjector::flavored(const ShapeRef& shape, const Flavors& flavors,
                                  const NodeRules* rules) {
  if (shapes_.size() > kMaxShapes) clear_cache();
  ShapeRef& known = shapes_[{shape, flavors, rules}];
  if (known) return known;
  PodShape result = *shape;
  for (const Flavor* flavor : flavors) {
    NodeTerm term;
    for (const auto& [key, value] : flavor->node_labels) {
      term.labels.push_back({key, Operator::In, {value}});
    }
    if (!term.labels.empty()) result.node_rules.required.push_back({std::move(term)});
    std::ranges::copy(flavor->tolerations, std::back_inserter(result.node_rules.tolerations));
  }
  if (rules) {
    std::ranges::copy(rules->required, std::back_inserter(result.node_rules.required));
    std::ranges::copy(rules->preferred, std::back_inserter(result.node_rules.preferred));
  }
  return known = std::make_shared<PodShape>(std::move(result));
}

}  // namespace muster::engine
