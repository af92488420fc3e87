#pragma once

#include <list>
#include <set>
#include <string>
#include <vector>

#include "harness/command.h"
#include "harness/fixtures.h"
#include "nodes/cluster/real_cluster.h"
#include "nodes/shell_work.h"
#include "tools/sandbox/scheduler_process.h"

namespace muster::test {

// Gives each test a cluster of real nodes, which its suite shares. Work is named by its label
// `app`.
class RealNodesTest : public NeedsControlPlane {
 public:
  static void TearDownTestSuite();

 protected:
  void SetUp() override;
  void TearDown() override;

  // Starts no scheduler. Tests that give the same options share a cluster.
  void start(const RealClusterOptions& options = {});
  // `muster run`, on the host. It ends with the test, and its log is printed if that fails.
  sandbox::SchedulerProcess& start_scheduler(std::vector<std::string> flags = {});

  RealCluster& cluster() { return *cluster_; }
  Api& api() { return cluster_->api(); }
  RealNode& node(const std::string& name) { return cluster_->node(name); }

  // The pods that are Running and not terminating. On a dead node a pod stays Running until it is
  // deleted.
  std::vector<Object> running_pods(const std::string& app);
  // The nodes of the running pods, and of all the bound pods.
  std::multiset<std::string> nodes_running(const std::string& app);
  std::multiset<std::string> nodes_bound(const std::string& app);

  // Cordons the node and evicts its pods. Returns before they have ended.
  void drain(const std::string& node);

  // Runs a command such as {"get", "workloads"} against the scheduler that was started last.
  Result muster(std::vector<std::string> arguments);
  std::string explain(const std::string& workload) { return muster({"explain", workload}).output; }

  [[nodiscard]] AssertionResult becomes(const Kind& kind, const std::string& name,
                                        const ObjectMatcher& expected);
  // The second takes a matcher for `nodes_running`.
  [[nodiscard]] AssertionResult runs(const std::string& app, size_t pods);
  [[nodiscard]] AssertionResult runs_on(
      const std::string& app, const testing::Matcher<const std::multiset<std::string>&>& nodes);
  [[nodiscard]] AssertionResult is_explained(const std::string& workload, const std::string& words);
  [[nodiscard]] AssertionResult prints(const std::string& pod,
                                       const testing::Matcher<const std::string&>& log);

 private:
  RealCluster* cluster_ = nullptr;
  sandbox::TemporaryFolder logs_;
  std::list<sandbox::SchedulerProcess> schedulers_;
};

}  // namespace muster::test
