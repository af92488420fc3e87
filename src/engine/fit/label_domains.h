#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/ledger/ledger.h"

namespace muster::engine {

// The domains of one node label: its distinct values, numbered from 0.
struct LabelDomains {
  std::vector<uint32_t> of_node;  // kNone for a node without the label
  uint32_t count = 0;
};

// Caches LabelDomains by label key until any node changes.
class LabelDomainCache {
 public:
  // The empty key puts every node in one domain.
  std::shared_ptr<const LabelDomains> get(const Ledger& ledger, const std::string& key);

 private:
  std::map<std::string, std::shared_ptr<const LabelDomains>> by_key_;
  uint64_t revision_ = 0;
};

}  // namespace muster::engine
