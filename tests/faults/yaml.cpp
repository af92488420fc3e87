#include "faults/yaml.h"

#include <stdexcept>

#include <fmt/format.h>

#include "formats/documents.h"

namespace muster::faults {

std::string document(std::string_view version, std::string_view kind, std::string_view name,
                     std::string_view body, std::string_view metadata) {
  return fmt::format("---\n{{apiVersion: {}, kind: {}, metadata: {{name: {}, {}}}, {}}}\n", version,
                     kind, name, metadata, body);
}

std::vector<dialects::Object> decode_yaml(const sim::FakeApiServer& cluster,
                                          const std::string& manifests) {
  std::vector<dialects::Object> all;
  formats::read_documents(manifests, "scenario", [&](const formats::Value& manifest, const auto&) {
    all.push_back(cluster.catalog().find(manifest)->decode(manifest));
    if (const std::string& error = dialects::error_of(all.back()); !error.empty())
      throw std::logic_error(error + " in " + manifest.json());
  });
  return all;
}

void apply_yaml(sim::FakeApiServer& cluster, const std::string& manifests,
                std::optional<Duration> runs_for, bool deletes) {
  for (dialects::Object& object : decode_yaml(cluster, manifests))
    cluster.perform({{}, std::move(object), runs_for, deletes});
}

}  // namespace muster::faults
