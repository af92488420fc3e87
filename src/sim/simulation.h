#pragma once

#include <optional>

#include "model/settings.h"
#include "sim/scenario.h"
#include "views/report.h"

namespace muster::sim {

// Plays the scenario on a virtual clock, until nothing more can change or `until` has passed.
views::Report simulate(Scenario scenario, Settings settings,
                       std::optional<Duration> until = std::nullopt);

}  // namespace muster::sim
