#include "dialects/version_discovery.h"

#include <algorithm>

#include <fmt/format.h>

namespace muster::dialects {

void VersionDiscovery::read(const std::optional<std::string>& body) {
  paths_.pop_front();
  if (!body) return;
  formats::JsonParser parser;
  const formats::Value answer = parser.parse(*body);
  read_groups(answer["groups"]);
  const std::string api = answer["groupVersion"].text();
  const size_t slash = api.find('/');
  for (const formats::Value& resource : answer["resources"].items())
    versions_[api.substr(0, slash) + '/' + resource["name"].text()].push_back(
        api.substr(slash + 1));
}

// A group's resources are listed only if it serves a version that one of its kinds does not read.
void VersionDiscovery::read_groups(const formats::Value& list) {
  for (const formats::Value& group : list.items()) {
    const std::string name = group["name"].text();
    const std::vector<formats::Value> versions = group["versions"].items();
    const auto is_in_doubt = [&](const Kind& kind) {
      return kind.is_watched && kind.group == name &&
             !std::ranges::all_of(versions, [&](const formats::Value& version) {
               return kind.reads(version["version"].text());
             });
    };
    if (std::ranges::none_of(kinds_, is_in_doubt)) continue;
    for (const formats::Value& version : versions)
      paths_.push_back("/apis/" + version["groupVersion"].text());
  }
}

std::vector<UnknownVersions> VersionDiscovery::result() const {
  std::vector<UnknownVersions> unknown;
  for (const Kind& kind : kinds_) {
    const auto served = versions_.find(fmt::format("{}/{}", kind.group, kind.plural));
    if (kind.is_watched && served != versions_.end() &&
        std::ranges::none_of(served->second, [&](const auto& one) { return kind.reads(one); }))
      unknown.push_back({&kind, served->second});
  }
  return unknown;
}

}  // namespace muster::dialects
