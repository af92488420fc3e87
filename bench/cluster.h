#pragma once

#include <string>
#include <vector>

#include <fmt/format.h>

#include "dialects/catalog.h"
#include "dialects/muster/gpu_cluster.h"
#include "formats/documents.h"

namespace muster::test {

using Objects = std::vector<dialects::Object>;

inline Objects decode(std::string_view manifests) {
  Objects all;
  formats::read_documents(manifests, "bench", [&](const formats::Value& object, const auto&) {
    all.push_back(dialects::find_kind(object)->decode(object));
  });
  return all;
}

// Racks of 100 nodes, and blocks of 10 racks.
inline Objects cluster_of(int blocks, const std::string& more = {}) {
  std::string text =
      fmt::format("{}\n---\n{}\n", dialects::network_manifest(), dialects::gpu_flavor_manifest());
  dialects::GpuCluster{blocks, 10, 100}.for_each_node(
      [&](const std::string& node) { text += "---\n" + node + '\n'; });
  return decode(text + more);
}

}  // namespace muster::test
