#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/api_server/fake_api_server.h"

// Writes manifests in YAML, and reads them into the simulator's API server.
namespace muster::faults {

inline constexpr std::string_view kDra = "resource.k8s.io/v1";

// `body` and `metadata` are entries of a mapping in flow style, as are most strings in manifests.
std::string document(std::string_view version, std::string_view kind, std::string_view name,
                     std::string_view body, std::string_view metadata = {});

inline std::string only_if(bool condition, std::string_view text) {
  return std::string(condition ? text : "");
}

// Both throw if an object has an error.
std::vector<dialects::Object> decode_yaml(const sim::FakeApiServer& cluster,
                                          const std::string& manifests);
void apply_yaml(sim::FakeApiServer& cluster, const std::string& manifests,
                std::optional<Duration> runs_for, bool deletes);

}  // namespace muster::faults
