#include "engine/admission/flavoring.h"

#include <algorithm>

namespace muster::engine {
namespace {

constexpr size_t kMaxShapes = 4096;

std::vector<const Flavor*> flavors_of(const Allotment& allotment, const QuotaForest& quotas) {
  std::vector<const Flavor*> flavors;
  for (const auto& [resource, name] : allotment.flavors) {
    const Flavor* flavor = quotas.flavor(name);
    if (flavor && std::ranges::count(flavors, flavor) == 0) flavors.push_back(flavor);
  }
  return flavors;
}

}  // namespace

ShapeRef Flavoring::apply(const ShapeRef& shape, const std::string& pod_set,
                          const Admission& admission, const QuotaForest& quotas) {
  const Allotment* allotment = admission.find(pod_set);
  return allotment ? flavored(shape, flavors_of(*allotment, quotas), nullptr) : shape;
}

Workload Flavoring::apply(const Workload& workload, const Admission& admission,
                          const QuotaForest& quotas) {
  Workload result = workload;
  apply(result.root, admission, quotas, result);
  return result;
}

void Flavoring::apply(Group& group, const Admission& admission, const QuotaForest& quotas,
                      Workload& result) {
  for (Group& child : group.children) apply(child, admission, quotas, result);
  const Allotment* allotment = admission.find(group.name);
  if (!allotment || group.members.empty()) return;
  if (allotment->pods < std::ssize(group.members)) group.members.resize(allotment->pods);
  if (group.members.empty()) group.wish = {};

  const Flavors flavors = flavors_of(*allotment, quotas);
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
  ProfileRef dressed;
  for (Member& member : group.members) {
    if (member.profile != plain) {
      plain = member.profile;
      dressed = std::make_shared<PodProfile>(
          PodProfile{flavored(plain->shape, flavors, rules), plain->space, plain->labels});
    }
    member.profile = dressed;
  }
}

ShapeRef Flavoring::flavored(const ShapeRef& shape, const Flavors& flavors,
                             const NodeRules* rules) {
  if (shapes_.size() > kMaxShapes) forget();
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
