#include "tools/sandbox/scheduler_process.h"

#include <utility>

#include "clients/http/client.h"

namespace muster::sandbox {
namespace {

std::vector<std::string> joined(std::vector<std::string> first,
                                const std::vector<std::string>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

SchedulerProcess::SchedulerProcess(const std::filesystem::path& binary,
                                   const std::filesystem::path& kubeconfig,
                                   const std::vector<std::string>& flags, std::filesystem::path log)
    : process_(joined({binary, "run", "--kubeconfig=" + kubeconfig.string(),
                       "--listen=" + port_.address()},
                      flags),
               std::move(log)) {}

void SchedulerProcess::wait_until_ready() {
  process_.wait_until([this] { return get("/readyz").ok(); });
}

kube::Response SchedulerProcess::get(std::string path) const {
  return http::Client({.url = url()}, /*retries=*/0).call({.path = std::move(path)});
}

}  // namespace muster::sandbox
