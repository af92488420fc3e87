#include "tools/migration/migration_plan.h"

#include <algorithm>

#include <fmt/format.h>

#include "formats/text.h"
#include "tools/admin/finding.h"

namespace muster::migration {
namespace {

std::vector<std::string> summarise(const std::vector<Change>& changes) {
  std::vector<std::string> deeds;
  std::map<std::string, std::vector<std::string>> labels;
  for (const Change& change : changes) {
    if (!labels.contains(change.description)) deeds.push_back(change.description);
    labels[change.description].push_back(change.target.label);
  }
  for (std::string& action : deeds) action += ": " + admin::some_of(labels.at(action));
  return deeds;
}

}  // namespace

std::string cluster_identity(http::Client& client) {
  const std::string ns = client.require({.path = "/api/v1/namespaces/kube-system"});
  return formats::JsonParser().parse(ns)["metadata"]["uid"].text();
}

std::string to_text(const MigrationPlan& plan) {
  std::string text;
  const auto section = [&](std::string_view title, const std::vector<std::string>& lines) {
    if (!lines.empty()) text += fmt::format("{}:\n", title);
    for (const std::string& line : lines) text += fmt::format("  {}\n", formats::printable(line));
  };
  section("Changes", summarise(plan.changes));
  section("Must be submitted again", plan.to_resubmit);
  section("Runs on, but would get no further pod", plan.running_out);
  section("Afterwards", plan.advice);
  section("Would be lost", plan.unsupported);
  section("In the way", plan.obstacles);
  return text;
}

}  // namespace muster::migration
