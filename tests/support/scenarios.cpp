#include "support/scenarios.h"

#include <algorithm>
#include <filesystem>

#include "formats/documents.h"
#include "support/manifests.h"

namespace muster::test {
namespace {

const std::filesystem::path& folder() {
  static const std::filesystem::path path = MUSTER_SOURCE "/tests/scenarios";
  return path;
}

}  // namespace

ScenarioFile::ScenarioFile(const std::string& name) : manifests(topology()) {
  const std::string text = formats::read_file(folder() / "prelude.yaml") +
                           formats::read_file(folder() / (name + ".yaml"));
  formats::read_documents(text, name, [&](const formats::Value& value, const auto& /*origin*/) {
    document = Object(value.json());
  });
  settings = document["settings"] ? document["settings"].json() : "{}";
  for (const formats::Value& size : document["racks"].fields()) {
    manifests += rack(size.key(), static_cast<int>(*size.integer()));
  }
  for (const formats::Value& object : document["objects"].items()) {
    manifests += "---\n" + object.json() + '\n';
  }
}

std::vector<std::string> scenario_names() {
  std::vector<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(folder())) {
    if (file.path().stem() != "prelude") names.push_back(file.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

std::vector<std::string> live_scenario_names() {
  std::vector<std::string> names = scenario_names();
  std::erase_if(names,
                [](const std::string& name) { return !ScenarioFile(name).document["live"]; });
  return names;
}

}  // namespace muster::test
