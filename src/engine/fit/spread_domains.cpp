#include "engine/fit/spread_domains.h"

#include <algorithm>

#include "engine/fit/node_removal.h"

namespace muster::engine {

SpreadScope::SpreadScope(const PodShape& shape, const InterPodTerm& term)
    : key(term.topology_key),
      rules{.required = shape.node_rules.required, .tolerations = shape.node_rules.tolerations},
      honors_selector(term.spread_honors_selector),
      honors_taints(term.spread_honors_taints) {
  for (const InterPodTerm& other : shape.inter_pod_terms) {
    if (other.kind == InterPodTerm::Kind::Spread && other.required() == term.required())
      required_keys.push_back(other.topology_key);
  }
}

SpreadDomains::SpreadDomains(const Ledger& ledger, const SpreadScope& scope,
                             const LabelDomains& domains)
    : has_node(ledger.node_limit()) {
  std::vector<bool> seen(domains.count);
  for (NodeId id = 0; id < has_node.size(); ++id) {
    const Node& node = ledger.node(id);
    const auto has_label = [&](const std::string& key) { return node.labels.find(key) != nullptr; };
    has_node[id] = ledger.exists(id) && std::ranges::all_of(scope.required_keys, has_label) &&
                   !is_being_removed(ledger, scope.rules, id) &&
                   (!scope.honors_selector || scope.rules.selects(node)) &&
                   (!scope.honors_taints || !scope.rules.untolerated_taint(node));
    const uint32_t domain = domains.of_node[id];
    if (!has_node[id] || domain == kNone || seen[domain]) continue;
    seen[domain] = true;
    ++count;
  }
}

}  // namespace muster::engine
