#pragma once

#include <string>

#include "formats/cel/cel.h"

namespace muster::test {

inline cel::CelValue map_of(cel::Map map) {
  return std::make_shared<const cel::Map>(std::move(map));
}

inline cel::CelValue sample_device() {
  const cel::CelValue numa_nodes = std::make_shared<const std::vector<cel::CelValue>>(
      std::vector<cel::CelValue>{int64_t{0}, int64_t{1}});
  const cel::CelValue attributes = map_of({{{"model", std::string("A100-SXM4")},
                                            {"index", int64_t{3}},
                                            {"ok", true},
                                            {"ifName", std::string("gpu2rdma0")},
                                            {"numaNodes", numa_nodes},
                                            {"driver", cel::parse_version("550.54.15")}}});
  const cel::CelValue capacity = map_of({{{"memory", cel::parse_quantity("80Gi")}}});
  return map_of({{{"driver", std::string("gpu")},
                  {"attributes", map_of({{{"gpu", attributes}}, true})},
                  {"capacity", map_of({{{"gpu", capacity}}, true})}}});
}

// "true", "false", or the error.
inline std::string outcome_of(const std::string& text) {
  try {
    return cel::Expression(text).holds_for(sample_device()) ? "true" : "false";
  } catch (const cel::Error& error) {
    return error.what();
  }
}

}  // namespace muster::test
