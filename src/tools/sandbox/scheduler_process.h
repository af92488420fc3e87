#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "clients/kube/http.h"
#include "tools/sandbox/port.h"
#include "tools/sandbox/process.h"

namespace muster::sandbox {

// `muster run` as a child process, listening on a port of its own.
class SchedulerProcess {
 public:
  SchedulerProcess(const std::filesystem::path& binary, const std::filesystem::path& kubeconfig,
                   const std::vector<std::string>& flags, std::filesystem::path log);

  // Throws std::runtime_error, with the end of the log, when /readyz never answers 200.
  void wait_until_ready();

  std::string url() const { return "http://" + port_.address(); }
  kube::Response get(std::string path) const;
  Process& process() { return process_; }

 private:
  Port port_;
  Process process_;
};

}  // namespace muster::sandbox
