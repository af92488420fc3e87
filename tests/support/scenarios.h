#pragma once

#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "support/object.h"

namespace muster::test {

// A file of tests/scenarios; prelude.yaml there describes the format.
struct ScenarioFile {
  explicit ScenarioFile(const std::string& name);

  Object document;
  std::string manifests;
  std::string settings;
};

std::vector<std::string> scenario_names();
// The scenarios that need no virtual clock.
std::vector<std::string> live_scenario_names();

inline std::string name_of_scenario(const testing::TestParamInfo<std::string>& info) {
  return info.param;
}

}  // namespace muster::test
