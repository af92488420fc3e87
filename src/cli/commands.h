#pragma once

#include <CLI/CLI.hpp>

// Each command, or family of commands, has a file that declares its flags. A command that fails
// throws.
namespace muster::cli {

// Adds get, explain, plan, topology and dashboard.
void add_view_commands(CLI::App& app);
// Adds usage, which reads the counters of service::UsageMeter from Prometheus.
void add_usage_command(CLI::App& app);
// Adds hold, release, requeue, stop, resume, pause, snapshot and doctor.
void add_admin_commands(CLI::App& app);
void add_migrate_command(CLI::App& app);
void add_install_command(CLI::App& app);
void add_discover_command(CLI::App& app);
void add_import_command(CLI::App& app);
void add_simulate_command(CLI::App& app);
void add_sandbox_command(CLI::App& app);

}  // namespace muster::cli
