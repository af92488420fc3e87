#include "nodes/cluster/shared_cluster.h"

#include <algorithm>
#include <cstdlib>
#include <memory>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "harness/command.h"
#include "nodes/machine/layout.h"
#include "nodes/machine/system.h"

namespace muster::test {
namespace {

std::unique_ptr<RealCluster>& shared_cluster() {
  static std::unique_ptr<RealCluster> cluster;
  return cluster;
}

void print_state(RealCluster& cluster) {
  for (const Object& pod : cluster.api().list(kPod))
    fmt::print("{}\n", testing::PrintToString(pod));
  for (const Object& event : cluster.api().list({"v1", "Event"})) {
    fmt::print("{} {}: {}\n", event["involvedObject"]["name"].text(), event["reason"].text(),
               event["message"].text());
  }
  for (const RealNode& node : cluster.nodes()) {
    const std::vector<std::string> lines = read_lines(node.folder() / "kubelet.log");
    const auto tail = lines.end() - std::min<std::ptrdiff_t>(std::ssize(lines), 20);
    fmt::print("The kubelet's log on {} ends:\n{}\n", node.name(),
               fmt::join(tail, lines.end(), "\n"));
  }
}

}  // namespace

void skip_without_real_nodes() {
  const Result check = run_program({MUSTER_TEST_NODE, "--check"});
  if (check.exit_code == 0) return;
  const char* ci = std::getenv("CI");
  if (check.exit_code != kUnfitHost && ci && *ci != '\0') FAIL() << check.output;
  GTEST_SKIP() << check.output;
}

RealCluster& take_real_cluster(const RealClusterOptions& options) {
  std::unique_ptr<RealCluster>& cluster = shared_cluster();
  if (cluster && cluster->options() == options) {
    try {
      cluster->restore();
      return *cluster;
    } catch (const std::runtime_error& error) {
      fmt::print("The last test's cluster is replaced: {}\n", error.what());
    }
  }
  cluster.reset();  // first, since it takes the thread back to the host's network
  cluster = std::make_unique<RealCluster>(options);
  return *cluster;
}

void return_real_cluster() {
  if (!shared_cluster() || !testing::Test::HasFailure()) return;
  const std::unique_ptr<RealCluster> cluster = std::move(shared_cluster());
  print_state(*cluster);
}

void stop_real_cluster() { shared_cluster().reset(); }

}  // namespace muster::test
