#include "model/node_rules.h"

#include <algorithm>

#include "model/removal_taints.h"

namespace muster {
namespace {

// A PreferNoSchedule taint outweighs a few of a pod's own preferences, which weigh up to 100 each.
constexpr int kSoftTaintPenalty = 300;

bool all_match(const std::vector<NodeSelector>& selectors, const Node& node) {
  return std::ranges::all_of(selectors,
                             [&](const NodeSelector& one) { return matches(one, node); });
}

}  // namespace

bool NodeTerm::matches(const Node& node) const {
  return muster::matches(labels, node.labels) && muster::matches(storage, node.storage) &&
         std::ranges::all_of(name, [&](const auto& rule) { return rule.accepts(&node.name); });
}

NodeSelector any_node() { return {NodeTerm{}}; }

NodeSelector only_node(const std::string& name) {
  return {NodeTerm{.name = {{"metadata.name", Operator::In, {name}}}}};
}

NodeSelector intersection(const NodeSelector& left, const NodeSelector& right) {
  NodeSelector both;
  for (const NodeTerm& one : left) {
    for (const NodeTerm& other : right) {
      NodeTerm& term = both.emplace_back(one);
      std::ranges::copy(other.labels, std::back_inserter(term.labels));
      std::ranges::copy(other.name, std::back_inserter(term.name));
      std::ranges::copy(other.storage, std::back_inserter(term.storage));
    }
  }
  return both;
}

bool matches(const NodeSelector& selector, const Node& node) {
  return std::ranges::any_of(selector, [&](const NodeTerm& term) { return term.matches(node); });
}

bool Toleration::tolerates(const Taint& taint) const {
  if ((effect && effect != taint.effect) || (!key.empty() && key != taint.key)) return false;
  if (op == Operator::Exists) return true;
  return op == Operator::In ? value == taint.value
                            : Requirement{.op = op, .values = {value}}.accepts(&taint.value);
}

bool NodeRules::selects(const Node& node) const { return all_match(required, node); }

bool NodeRules::may_select(const Labels& labels) const {
  const auto agrees = [&](const NodeTerm& term) {
    return std::ranges::all_of(term.labels, [&](const Requirement& rule) {
      const std::string* value = labels.find(rule.key);
      return !value || rule.accepts(value);
    });
  };
  return std::ranges::all_of(
      required, [&](const NodeSelector& one) { return std::ranges::any_of(one, agrees); });
}

bool NodeRules::reaches_volumes(const Node& node) const { return all_match(volumes, node); }

// GPU jobs often tolerate every taint, without meaning to run on broken hardware or to return to a
// node that is being drained. So a toleration of those taints must name their key.
bool NodeRules::tolerates(const Taint& taint) const {
  const bool must_be_named =
      taint.key == kUnhealthyTaint || taint.key == kSetAsideTaint || taint.key == kToBeDeletedTaint;
  return std::ranges::any_of(tolerations, [&](const Toleration& one) {
    return one.tolerates(taint) && !(must_be_named && one.key.empty());
  });
}

const Taint* NodeRules::untolerated_taint(const Node& node) const {
  for (const Taint& taint : node.taints) {
    if (taint.effect != Effect::PreferNoSchedule && !tolerates(taint)) return &taint;
  }
  return nullptr;
}

int NodeRules::penalty(const Node& node) const {
  int penalty = 0;
  for (const auto& [weight, term] : preferred) {
    if (!term.matches(node)) penalty += weight;
  }
  for (const Taint& taint : node.taints) {
    if (taint.effect == Effect::PreferNoSchedule && !tolerates(taint)) penalty += kSoftTaintPenalty;
  }
  return penalty;
}

}  // namespace muster
