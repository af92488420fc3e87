#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/labels.h"
#include "model/node.h"
#include "model/time.h"

namespace muster {

// Kubernetes' NodeSelectorTerm: requirements on a node's labels and on its name. Claims add
// requirements on `Node::storage`.
struct NodeTerm {
  Selector labels = {};
  Selector name = {};
  Selector storage = {};

  bool matches(const Node& node) const;
  auto operator<=>(const NodeTerm&) const = default;
};

// Matches a node if any one term does, so an empty selector matches no node.
using NodeSelector = std::vector<NodeTerm>;

NodeSelector any_node();
NodeSelector only_node(const std::string& name);
NodeSelector intersection(const NodeSelector& left, const NodeSelector& right);
bool matches(const NodeSelector& selector, const Node& node);

// A soft node affinity term.
struct NodePreference {
  int weight = 1;
  NodeTerm term;
  auto operator<=>(const NodePreference&) const = default;
};

struct Toleration {
  std::string key = {};  // empty: any key
  Operator op = Operator::Exists;
  std::string value = {};
  std::optional<Effect> effect = {};  // none: any effect
  std::optional<Duration> duration = {};

  bool tolerates(const Taint& taint) const;
  auto operator<=>(const Toleration&) const = default;
};

// What a pod requires and prefers of a node itself, regardless of the other pods there.
struct NodeRules {
  std::vector<NodeSelector> required = {};
  std::vector<NodeSelector> volumes = {};  // for each bound volume, the nodes that can reach it
  std::vector<NodePreference> preferred = {};
  std::vector<Toleration> tolerations = {};
  // The NodeVerdicts that apply to the pod; a name that is not known is ignored.
  std::vector<std::string> verdict_names = {};

  bool selects(const Node& node) const;
  // Whether `required` could select a node that has these labels, among others.
  bool may_select(const Labels& labels) const;
  bool reaches_volumes(const Node& node) const;
  bool tolerates(const Taint& taint) const;
  // The first taint that keeps the pod off the node, if any.
  const Taint* untolerated_taint(const Node& node) const;
  // The total weight of the preferences that the node fails, including PreferNoSchedule taints.
  int penalty(const Node& node) const;

  auto operator<=>(const NodeRules&) const = default;
};

}  // namespace muster
