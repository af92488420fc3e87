#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "engine/fit/label_domains.h"

namespace muster::engine {

// What decides over which nodes a topology spread term measures its skew.
struct SpreadScope {
  SpreadScope(const PodShape& shape, const InterPodTerm& term);

  std::string key;
  std::vector<std::string> required_keys;  // a node that lacks one of these labels does not count
  NodeRules rules;
  bool honors_selector;
  bool honors_taints;

  auto operator<=>(const SpreadScope&) const = default;
};

// The nodes in a SpreadScope.
struct SpreadDomains {
  SpreadDomains(const Ledger& ledger, const SpreadScope& scope, const LabelDomains& domains);

  std::vector<bool> has_node;
  int32_t count = 0;  // of the domains that have such a node
};

}  // namespace muster::engine
