#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/labels.h"
#include "model/node.h"
#include "model/time.h"

namespace muster {

struct NodeTerm {
  Selector labels = {};
  Selector name = {};

  bool matches(const Node& node) const;
  auto operator<=>(const NodeTerm&) const = default;
};

// One term must match, so no terms match no node.
using NodeSelector = std::vector<NodeTerm>;

NodeSelector any_node();
NodeSelector only_node(const std::string& name);
NodeSelector intersection(const NodeSelector& left, const NodeSelector& right);
bool matches(const NodeSelector& selector, const Node& node);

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

// What a pod asks of a node alone, whatever else runs there.
struct NodeRules {
  std::vector<NodeSelector> required = {};
  std::vector<NodeSelector> volumes = {};  // where each bound volume can be reached
  std::vector<NodePreference> preferred = {};
  std::vector<Toleration> tolerations = {};
  std::vector<std::string> verdict_names = {};  // by name; one that does not exist says nothing

  bool selects(const Node& node) const;
  // Whether it could select a node that has these labels, and any others.
  bool may_select(const Labels& labels) const;
  bool reaches_volumes(const Node& node) const;
  bool tolerates(const Taint& taint) const;
  // The first taint that keeps the pod off the node, if any.
  const Taint* untolerated_taint(const Node& node) const;
  // The weight of the soft preferences that the node goes against.
  int penalty(const Node& node) const;

  auto operator<=>(const NodeRules&) const = default;
};

}  // namespace muster
