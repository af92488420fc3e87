#pragma once

#include <string>
#include <string_view>

#include <CLI/CLI.hpp>

#include "net/kubeconfig.h"

// What many commands have.
namespace muster::cli {

void add_cluster_flags(CLI::App& command, net::KubeconfigOptions& cluster);
// It stays empty for the kubeconfig's.
void add_namespace_flag(CLI::App& command, std::string& space);
// Ends the command's help with these, a command to a line.
void add_examples(CLI::App& command, std::string_view lines);

}  // namespace muster::cli
