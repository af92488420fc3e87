#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/views_client.h"

// The commands that ask a running Muster.
namespace muster::cli {

struct ViewOptions {
  ViewsAddress address = {};
  std::string subject = {};  // a list, or a workload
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
// In the namespace; for completion.
std::vector<std::string> workload_names(const ViewOptions& options);

void get(const ViewOptions& options);
void explain(const ViewOptions& options);
void show_topology(const ViewOptions& options);
// Returns the exit code.
int plan(const ViewOptions& options);
void serve_dashboard(const ViewOptions& options);

}  // namespace muster::cli
