#pragma once

#include <CLI/CLI.hpp>

namespace muster::cli {

// `muster usage`, which reads the counters of live::UsageMeter from Prometheus.
void add_usage_command(CLI::App& app);

}  // namespace muster::cli
