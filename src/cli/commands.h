#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "model/settings.h"
#include "net/kubeconfig.h"
#include "sandbox/gpu_cluster.h"

// A thin file per command. The flags are all in command_line.cpp, since CLI11 is slow to compile.
// A command that fails throws.
namespace muster::cli {

struct RunOptions {
  net::KubeconfigOptions cluster = {};
  Settings settings = {};
  std::vector<std::string> notices = {};  // about the configuration file
  std::string listen = "127.0.0.1:8080";
  std::string log_level = "info";
  bool leader_elect = true;
  std::string lease_namespace = "kube-system";
  Duration lease_duration = std::chrono::seconds(15);
  std::string webhook = {};
  std::string webhook_listen = ":9443";
  Duration certificate_lifetime = std::chrono::days(365);
};

struct SimulateOptions {
  std::vector<std::filesystem::path> files = {};
  Settings settings = {};
  std::vector<std::string> notices = {};  // about the configuration file
  std::string output = "table";
  std::optional<Duration> until = {};
};

struct SandboxOptions {
  sandbox::GpuCluster cluster = {};
  std::vector<std::string> scheduler_flags = {};
};

void run(const RunOptions& options);
void install(const net::KubeconfigOptions& cluster);
void simulate(const SimulateOptions& options);
void start_sandbox(const SandboxOptions& options);

}  // namespace muster::cli
