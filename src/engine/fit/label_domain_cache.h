#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "engine/fit/label_domains.h"
#include "engine/fit/spread_domains.h"

namespace muster::engine {

// Caches what inter-pod terms need to know of all nodes, until any node changes.
class LabelDomainCache {
 public:
  std::shared_ptr<const LabelDomains> get(const Ledger& ledger, const std::string& key);
  std::shared_ptr<const SpreadDomains> get(const Ledger& ledger, const SpreadScope& scope);

 private:
  std::map<std::string, std::shared_ptr<const LabelDomains>> by_key_;
  uint64_t revision_ = 0;
  std::map<SpreadScope, std::shared_ptr<const SpreadDomains>> by_scope_;
  uint64_t scopes_revision_ = 0;
};

}  // namespace muster::engine
