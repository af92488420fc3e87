#include "nodes/fixture.h"

#include <fmt/format.h>

#include "nodes/cluster/shared_cluster.h"
#include "nodes/eviction.h"

namespace muster::test {

void RealNodesTest::TearDownTestSuite() { stop_real_cluster(); }

void RealNodesTest::SetUp() {
  skip_without_real_nodes();
  if (!IsSkipped() && !HasFailure()) NeedsControlPlane::SetUp();
}

void RealNodesTest::TearDown() {
  for (sandbox::SchedulerProcess& scheduler : schedulers_) {
    if (HasFailure())
      fmt::print("The log of the scheduler at {}:\n{}", scheduler.url(), scheduler.process().log());
  }
  schedulers_.clear();
  return_real_cluster();
}

void RealNodesTest::start(const RealClusterOptions& options) {
  cluster_ = &take_real_cluster(options);
}

sandbox::SchedulerProcess& RealNodesTest::start_scheduler(std::vector<std::string> flags) {
  flags.emplace_back("--leader-elect=false");
  sandbox::SchedulerProcess& scheduler =
      schedulers_.emplace_back(MUSTER_BINARY, cluster().control_plane().kubeconfig(), flags,
                               logs_.path() / fmt::format("muster-{}.log", schedulers_.size() + 1));
  scheduler.wait_until_ready();
  return scheduler;
}

std::vector<Object> RealNodesTest::running_pods(const std::string& app) {
  std::vector<Object> pods = api().list(kPod, "app=" + app);
  std::erase_if(pods, [](const Object& pod) {
    return pod["metadata"]["deletionTimestamp"] || pod["status"]["phase"].text() != "Running";
  });
  return pods;
}

std::multiset<std::string> RealNodesTest::nodes_running(const std::string& app) {
  std::multiset<std::string> nodes;
  for (const Object& pod : running_pods(app)) nodes.insert(pod["spec"]["nodeName"].text());
  return nodes;
}

std::multiset<std::string> RealNodesTest::nodes_bound(const std::string& app) {
  std::multiset<std::string> nodes;
  for (const Object& pod : api().list(kPod, "app=" + app))
    nodes.insert(pod["spec"]["nodeName"].text());
  nodes.erase("");
  return nodes;
}

void RealNodesTest::drain(const std::string& node) {
  api().patch(kNode, node, "spec: {unschedulable: true}");
  for (const Object& pod : api().list(kPod)) {
    if (pod["spec"]["nodeName"].text() == node)
      evict_pod(api(), pod["metadata"]["namespace"].text() + '/' + pod.name());
  }
}

Result RealNodesTest::muster(std::vector<std::string> arguments) {
  if (schedulers_.empty()) throw std::logic_error("no scheduler was started");
  arguments.insert(arguments.end(), {"--url=" + schedulers_.back().url(), "--namespace=default"});
  return run_muster(std::move(arguments));
}

AssertionResult RealNodesTest::becomes(const Kind& kind, const std::string& name,
                                       const ObjectMatcher& expected) {
  return eventually([&] { return api().get(kind, name); }, expected);
}

AssertionResult RealNodesTest::runs(const std::string& app, size_t pods) {
  return runs_on(app, testing::SizeIs(pods));
}

AssertionResult RealNodesTest::runs_on(
    const std::string& app, const testing::Matcher<const std::multiset<std::string>&>& nodes) {
  return eventually([&] { return nodes_running(app); }, nodes, std::chrono::minutes(3));
}

AssertionResult RealNodesTest::is_explained(const std::string& workload, const std::string& words) {
  return eventually([&] { return explain(workload); }, testing::HasSubstr(words));
}

AssertionResult RealNodesTest::prints(const std::string& pod,
                                      const testing::Matcher<const std::string&>& log) {
  return eventually([&] { return cluster().log_of(pod); }, log);
}

}  // namespace muster::test
