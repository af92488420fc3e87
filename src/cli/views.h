#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/views_client.h"

// The commands that query a running Muster through its views API.
namespace muster::cli {

struct ViewOptions {
  ViewsAddress address = {};
  std::string subject = {};  // the name of a list or of a workload
  std::string ns = {};
  bool all_namespaces = false;
  std::string selector = {};
  std::string output = {};
  bool watches = false;
  std::vector<std::filesystem::path> files = {};
  std::vector<std::filesystem::path> logs = {};
  std::filesystem::path config = {};
  std::string listen = "127.0.0.1:8090";
};

const std::vector<std::string>& list_names();
// The workloads in the chosen namespace, for shell completion.
std::vector<std::string> workload_names(const ViewOptions& options);

void get(const ViewOptions& options);
void explain(const ViewOptions& options);
void show_topology(const ViewOptions& options);
// Returns the exit code: 0 if all jobs start now, 3 if one starts later, 4 if one never starts.
int plan(const ViewOptions& options);
void serve_dashboard(const ViewOptions& options);

}  // namespace muster::cli
