#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "model/settings.h"
#include "net/kubeconfig.h"
#include "sandbox/gpu_cluster.h"
#include "sim/simulation.h"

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
  std::string views_listen = {};
  std::string yunikorn_listen = {};
  std::string extender_listen = {};
  Duration certificate_lifetime = std::chrono::days(365);
  std::string decision_log = {};
  bool is_dry_run = false;
  bool only_validates = false;
};

struct Policy {
  std::string name = "muster";
  Settings settings = {};
  bool is_blind = false;
};

struct SimulateOptions {
  std::vector<std::filesystem::path> files = {};
  sim::Backdrop backdrop = {};
  Policy policy = {};
  std::vector<Policy> rivals = {};        // when there are some, only they are run
  std::vector<std::string> notices = {};  // about the configuration file
  std::optional<sim::NetworkModel> model = {};
  std::string output = "table";
  std::optional<Duration> until = {};
  std::optional<bool> shows_progress = {};  // by default, once it takes long
};

struct SandboxOptions {
  sandbox::GpuCluster cluster = {};
  std::vector<std::string> scheduler_flags = {};
  bool autoscales = false;
  int clusters = 1;
  bool has_example = false;
};

struct ImportOptions {
  std::filesystem::path file = {};
  std::string total = {};
};

struct DiscoverOptions {
  net::KubeconfigOptions cluster = {};
  std::filesystem::path slurm_file = {};
  std::string lldp_node = {};
  std::string lldp_socket = {};
  std::vector<std::string> interfaces = {};
  std::string name = "discovered";
  bool applies = false;
  std::optional<Duration> interval = {};
};

void discover(const DiscoverOptions& options);
void import_settings(const ImportOptions& options);
void run(const RunOptions& options);
void install(const net::KubeconfigOptions& cluster);
void simulate(const SimulateOptions& options);
void start_sandbox(const SandboxOptions& options);

}  // namespace muster::cli
