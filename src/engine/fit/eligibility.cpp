#include "engine/fit/eligibility.h"

#include <algorithm>

#include "engine/fit/node_fit.h"

namespace muster::engine {
namespace {

// Adds the nodes that the term lists. Returns false if it lists none, and so may match any.
bool add_named(const Ledger& ledger, const NodeTerm& term, std::vector<NodeId>& nodes) {
  for (const Requirement& rule : term.name) {
    if (rule.op != Operator::In) continue;
    for (const std::string& name : rule.values) {
      if (const NodeId node = ledger.find_node(name); node != kNone) nodes.push_back(node);
    }
    return true;
  }
  for (const Requirement& rule : term.labels) {
    if (rule.op != Operator::In || rule.key != kHostnameLabel) continue;
    for (const std::string& hostname : rule.values)
      std::ranges::copy(ledger.nodes_with_hostname(hostname), std::back_inserter(nodes));
    return true;
  }
  return false;
}

}  // namespace

std::optional<std::vector<NodeId>> named_nodes(const Ledger& ledger, const NodeRules& rules) {
  for (const auto* selectors : {&rules.required, &rules.volumes}) {
    for (const NodeSelector& selector : *selectors) {
      std::vector<NodeId> nodes;
      const auto is_named = [&](const NodeTerm& term) { return add_named(ledger, term, nodes); };
      if (!std::ranges::all_of(selector, is_named)) continue;
      std::ranges::sort(nodes);
      nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
      return nodes;
    }
  }
  return std::nullopt;
}

void Eligibility::refresh(const Ledger& ledger) {
  if (revision_ == ledger.revision()) return;
  named_ = named_nodes(ledger, rules_);
  if (named_) {
    allowed_.assign(ledger.node_limit(), false);
    for (const NodeId id : *named_) test(ledger, id);
  } else {
    allowed_.resize(ledger.node_limit());
    for (NodeId id = 0; id < ledger.node_limit(); ++id) {
      if (ledger.revision(id) > revision_) test(ledger, id);
    }
  }
  revision_ = ledger.revision();
}

void Eligibility::test(const Ledger& ledger, NodeId id) {
  const Node& node = ledger.node(id);
  allowed_[id] = ledger.exists(id) && NodeFit::eligible(rules_, node);
  if (const int32_t now = rules_.penalty(node); now != penalty(id)) {
    penalties_.resize(ledger.node_limit());
    penalties_[id] = now;
  }
}

}  // namespace muster::engine
