#pragma once

#include <CLI/CLI.hpp>

// A thin file for each command, or family of them, with its flags. A command that fails throws.
namespace muster::cli {

// get, explain, plan, topology and dashboard.
void add_view_commands(CLI::App& app);
// It reads the counters of service::UsageMeter from Prometheus.
void add_usage_command(CLI::App& app);
// hold, release, requeue, stop, resume, pause, snapshot and doctor.
void add_admin_commands(CLI::App& app);
void add_migrate_command(CLI::App& app);
void add_install_command(CLI::App& app);
void add_discover_command(CLI::App& app);
void add_import_command(CLI::App& app);
void add_simulate_command(CLI::App& app);
void add_sandbox_command(CLI::App& app);

}  // namespace muster::cli
