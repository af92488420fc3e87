#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/ledger/ledger.h"

namespace muster::engine {

// The domains of one node label: its distinct values, numbered from 0.
struct LabelDomains {
  // The empty key puts every node in one domain.
  LabelDomains(const Ledger& ledger, const std::string& key);

  std::vector<uint32_t> of_node;  // kNone for a node without the label
  uint32_t count = 0;
};

}  // namespace muster::engine
