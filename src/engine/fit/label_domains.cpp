#include "engine/fit/label_domains.h"

#include <absl/container/flat_hash_map.h>

namespace muster::engine {

LabelDomains::LabelDomains(const Ledger& ledger, const std::string& key)
    : of_node(ledger.node_limit(), kNone) {
  absl::flat_hash_map<std::string_view, uint32_t> numbers;
  for (NodeId node = 0; node < ledger.node_limit(); ++node) {
    if (const std::string* value = key.empty() ? &key : ledger.node(node).labels.find(key))
      of_node[node] = numbers.try_emplace(*value, numbers.size()).first->second;
  }
  count = static_cast<uint32_t>(numbers.size());
}

}  // namespace muster::engine
