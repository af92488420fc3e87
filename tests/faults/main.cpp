#include <iostream>
#include <optional>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "faults/fault_trial.h"

int main(int argc, char** argv) try {
  using namespace muster::faults;
  uint64_t first = 0;
  uint64_t count = 100'000;
  std::optional<uint64_t> shown;
  bool repeats = false;
  bool is_elastic = false;
  bool has_devices = false;
  CLI::App app(
      "Plays seeded scenarios under faults, and lists those in which a promise is broken.");
  app.add_option("--from", first, "The first seed");
  app.add_option("--seeds", count, "How many")->capture_default_str();
  app.add_option("--show", shown, "Print all that happens for this seed");
  app.add_flag("--twice", repeats, "Play each again, and compare the writes");
  CLI::Option* elastic =
      app.add_flag("--elastic", is_elastic, "Have most gangs grow and shrink above a minimum");
  app.add_flag("--devices", has_devices, "Have shared cards, DRA, volumes and node groups")
      ->excludes(elastic);
  CLI11_PARSE(app, argc, argv);
  Family family = is_elastic ? Family::Elastic : Family::Plain;
  if (has_devices) family = Family::Devices;
  if (shown) return run_trial(*shown, Bug::None, family, &std::cout).violation.empty() ? 0 : 1;

  TrialResult sum;
  int failures = 0;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    TrialResult trial_result = run_trial(seed, Bug::None, family);
    if (repeats && run_trial(seed, Bug::None, family).fingerprint != trial_result.fingerprint)
      trial_result.violation = "seed: a second run writes something else";
    sum.writes += trial_result.writes;
    sum.binds += trial_result.binds;
    sum.evictions += trial_result.evictions;
    sum.crashes += trial_result.crashes;
    if (trial_result.violation.empty()) continue;
    ++failures;
    fmt::print(stderr, "{} {}\n", seed, trial_result.violation);
  }
  fmt::print("{} of {} seeds failed, in {} writes, {} binds, {} evictions and {} crashes\n",
             failures, count, sum.writes, sum.binds, sum.evictions, sum.crashes);
  return failures == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
