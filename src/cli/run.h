#pragma once

#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include "clients/http/kubeconfig.h"
#include "model/settings.h"

namespace muster::cli {

struct RunOptions {
  http::KubeconfigOptions cluster = {};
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

// The caller owns the options, because they decide whether a failure is logged or printed.
CLI::App* add_run_command(CLI::App& app, RunOptions& options);

}  // namespace muster::cli
