#include <fmt/format.h>

#include "cli/commands.h"
#include "sim/simulation.h"
#include "views/words.h"

namespace muster::cli {

void simulate(const SimulateOptions& options) {
  sim::Scenario scenario = sim::read_scenario(options.files, options.settings.scheduler_name);
  scenario.notices.insert(scenario.notices.begin(), options.notices.begin(), options.notices.end());
  for (const std::string& notice : scenario.notices) {
    fmt::print(stderr, "notice: {}\n", views::printable(notice));
  }
  const views::Report report = sim::simulate(std::move(scenario), options.settings, options.until);
  fmt::print("{}", options.output == "json" ? views::to_json(report) : views::to_text(report));
}

}  // namespace muster::cli
