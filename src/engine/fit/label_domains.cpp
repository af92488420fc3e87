#include "engine/fit/label_domains.h"

#include <absl/container/flat_hash_map.h>

namespace muster::engine {
namespace {

constexpr size_t kMaxKeys = 64;

LabelDomains number_values(const Ledger& ledger, const std::string& key) {
  LabelDomains domains{.of_node = std::vector(ledger.node_limit(), kNone)};
  absl::flat_hash_map<std::string_view, uint32_t> numbers;
  for (NodeId node = 0; node < ledger.node_limit(); ++node) {
    if (const std::string* value = key.empty() ? &key : ledger.node(node).labels.find(key)) {
      domains.of_node[node] = numbers.try_emplace(*value, numbers.size()).first->second;
    }
  }
  domains.count = static_cast<uint32_t>(numbers.size());
  return domains;
}

}  // namespace

std::shared_ptr<const LabelDomains> LabelDomainCache::get(const Ledger& ledger,
                                                          const std::string& key) {
  if (revision_ != ledger.revision() || by_key_.size() > kMaxKeys) by_key_.clear();
  revision_ = ledger.revision();
  std::shared_ptr<const LabelDomains>& domains = by_key_[key];
  if (!domains) domains = std::make_shared<LabelDomains>(number_values(ledger, key));
  return domains;
}

}  // namespace muster::engine
