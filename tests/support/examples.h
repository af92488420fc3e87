#pragma once

#include <string>

namespace muster::test {

inline std::string example_path(const std::string& name) {
  return MUSTER_SOURCE "/examples/" + name;
}

}  // namespace muster::test
