#include "model/pod.h"

namespace muster {

bool Exclusive::conflicts_with(const Exclusive& other) const {
  return name == other.name && !(shared && other.shared) &&
         (part.empty() || other.part.empty() || part == other.part);
}

PeerTerm PodProfile::resolve(PeerTerm term) const {
  const auto fold = [&](std::vector<std::string>& keys, Operator op) {
    for (const std::string& key : keys) {
      if (const std::string* value = labels.find(key))
        term.pods.labels.push_back({key, op, {*value}});
    }
    keys.clear();
  };
  fold(term.same_labels, Operator::In);
  fold(term.different_labels, Operator::NotIn);
  if (term.pods.namespaces.empty() && !term.pods.namespace_labels) term.pods.namespaces = {space};
  return term;
}

Occupant bare_occupant(std::string node, std::vector<Grant> grants) {
  static const auto nothing =
      std::make_shared<const PodProfile>(PodProfile{std::make_shared<PodShape>()});
  return {.node = std::move(node), .profile = nothing, .grants = Grants(std::move(grants))};
}

}  // namespace muster
