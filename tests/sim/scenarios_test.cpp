#include "support/scenarios.h"

#include <algorithm>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "dialects/muster/configuration.h"
#include "sim/simulation.h"
#include "tools/sandbox/temporary_folder.h"

namespace muster::test {
namespace {

using formats::Value;

std::string simulate(const ScenarioFile& scenario, std::optional<Duration> until) {
  const sandbox::TemporaryFolder folder;
  const auto file = folder.write("scenario.yaml", scenario.manifests);
  Settings settings;
  dialects::read_configuration(folder.write("settings.json", scenario.settings), settings);
  return sim::to_json(sim::simulate(sim::read_scenario({file}, settings), settings, until));
}

void check_workload(const Value& workload, const Value& expected) {
  std::vector<std::string> nodes;
  std::vector<std::string> devices;
  for (const Value& pod : workload["pods"].items()) {
    nodes.push_back(pod["node"].text());
    std::ranges::copy(pod["devices"].texts(), std::back_inserter(devices));
  }
  for (const Value& field : expected.fields()) {
    if (field.key() == "nodes") {
      EXPECT_EQ(nodes, field.texts());
    } else if (field.key() == "devices") {
      EXPECT_EQ(devices, field.texts());
    } else if (field.key() == "size") {
      EXPECT_EQ(nodes.size(), field.integer());
    } else if (field.key() == "started" || field.key() == "finished") {
      EXPECT_EQ(parse_duration(workload[field.key()].text()), parse_duration(field.text()))
          << field.key() << " is " << workload[field.key()].text();
    } else {
      EXPECT_EQ(workload[field.key()].text(), field.text()) << field.key();
    }
  }
}

void check_report(const std::string& json, const Value& expectations) {
  const Object report(json);
  const std::vector<Value> workloads = report["workloads"].items();
  ASSERT_FALSE(expectations.fields().empty());
  for (const Value& expected : expectations.fields()) {
    SCOPED_TRACE(std::string(expected.key()));
    const auto workload = std::ranges::find(workloads, expected.key(),
                                            [](const Value& one) { return one["name"].text(); });
    ASSERT_NE(workload, workloads.end());
    check_workload(*workload, expected);
  }
}

void check_scaling(const Object& report, const Value& scenario) {
  std::vector<std::string> events;
  for (const Value& event : report["events"].items()) {
    if (!event["group"]) continue;
    events.push_back(
        fmt::format("{} {} {} {}", format_duration(parse_duration(event["time"].text()).value()),
                    event["type"].text(), event["nodes"].text(), event["group"].text()));
  }
  EXPECT_EQ(events, scenario["scaling"].texts());
  for (const Value& field : scenario["summary"].fields())
    EXPECT_EQ(std::stod(report["summary"][field.key()].text()), std::stod(field.text()))
        << field.key();
}

class Simulated : public testing::TestWithParam<std::string> {};

TEST_P(Simulated, EndsAsExpected) {
  const ScenarioFile scenario(GetParam());
  const std::string report = simulate(scenario, std::nullopt);
  check_report(report, scenario.document["expect"]);
  check_scaling(Object(report), scenario.document);
  EXPECT_EQ(simulate(scenario, std::nullopt), report) << "a second run differs";
  for (const Value& moment : scenario.document["earlier"].fields()) {
    SCOPED_TRACE(std::string(moment.key()));
    check_report(simulate(scenario, parse_duration(moment.key())), moment);
  }
}

INSTANTIATE_TEST_SUITE_P(Scenario, Simulated, testing::ValuesIn(scenario_names()),
                         name_of_scenario);

}  // namespace
}  // namespace muster::test
