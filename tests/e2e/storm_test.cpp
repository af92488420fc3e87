// Real faults under a steady load of gangs, with a leader and a standby.
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <random>

#include "e2e/cluster_test.h"
#include "support/gang_load.h"

namespace muster::test {
namespace {

// `./dev storm` sets it.
int rounds(int usually, int in_full) {
  return std::getenv("MUSTER_FULL_STORM") ? in_full : usually;
}

// The fewest seats that the server will give, and no queue in front of them.
constexpr std::string_view kThrottle = R"(
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: narrow}
spec:
  type: Limited
  limited: {nominalConcurrencyShares: 0, borrowingLimitPercent: 0, limitResponse: {type: Reject}}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: narrow}
spec:
  matchingPrecedence: 500
  priorityLevelConfiguration: {name: narrow}
  rules:
  - subjects: [{kind: ServiceAccount, serviceAccount: {name: muster, namespace: kube-system}}]
    resourceRules:
    - {verbs: ['*'], apiGroups: ['*'], resources: ['*'], clusterScope: true, namespaces: ['*']}
)";

class Storm : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    start({.cluster = GangLoad::kCluster});
    api().create(objects::read_file(MUSTER_SOURCE "/deploy/rbac.yaml") +
                 gpu_queue("team", GangLoad::kQuota));
    kubeconfig_ = plane().folder().write("role.yaml", kubeconfig_of(plane(), "muster"));
    load_.emplace(plane().server(), GangLoad::Options{});
    ASSERT_TRUE(makes_progress());
  }

  sandbox::ControlPlane& plane() { return sandbox().control_plane(); }
  GangLoad& load() { return load_.value(); }

  // As a Deployment would.
  void keep_two_replicas() {
    std::list<sandbox::Scheduler>& replicas = sandbox().schedulers();
    replicas.remove_if([](sandbox::Scheduler& replica) {
      const std::optional<int> code = replica.process().exit_code();
      if (code && code != 128 + SIGKILL) {
        EXPECT_THAT(replica.process().log(), testing::HasSubstr("lost the lease"));
      }
      return code.has_value();
    });
    while (replicas.size() < 2) {
      replicas.emplace_back(MUSTER_BINARY, kubeconfig_,
                            std::vector<std::string>{"--lease-duration=3s", "--gang-timeout=10m"},
                            plane().folder().path() / fmt::format("replica-{}.log", ++started_));
    }
  }

  [[nodiscard]] bool comes_true(const std::function<bool()>& condition) {
    return eventually([&] {
      keep_two_replicas();
      return condition();
    });
  }

  [[nodiscard]] bool makes_progress() {
    return comes_true([&, before = load().binds()] { return load().binds() > before; });
  }

  sandbox::Scheduler* find_leader() {
    sandbox::Scheduler* leader = nullptr;
    EXPECT_TRUE(comes_true([&] {
      for (sandbox::Scheduler& replica : sandbox().schedulers()) {
        if (reports(replica, "muster_leader 1")) leader = &replica;
      }
      return leader != nullptr;
    }));
    return leader;
  }

  // Half of the faults wait for the worst moment, which is when a gang is partly bound.
  void choose_moment() {
    const auto limit = std::chrono::steady_clock::now() + Duration(random_() % 1000);
    const bool lurks = random_() % 2 == 0;
    while (std::chrono::steady_clock::now() < limit && !(lurks && load().partial() > 0))
      std::this_thread::sleep_for(Duration(1));
    worst_moments_ += static_cast<int>(load().partial() > 0);
  }

  int worst_moments() const { return worst_moments_; }

  void compact_history() {
    net::Client etcd({.url = plane().etcd_url()});
    const Object status(etcd.require({"POST", "/v3/maintenance/status", "{}"}));
    etcd.require({"POST", "/v3/kv/compaction",
                  fmt::format(R"({{"revision":"{}"}})", status["header"]["revision"].text())});
  }

  void expect_every_gang_to_run_once() {
    load().stop_submitting();
    EXPECT_TRUE(comes_true([&] { return load().finished() == load().submitted(); }))
        << load().finished() << " of " << load().submitted();
    EXPECT_TRUE(comes_true([&] { return api().list(kPod).empty() && used_gpus("team") == "0"; }));
    EXPECT_THAT(load().breaches(), testing::IsEmpty());
    EXPECT_EQ(sandbox().kubelets().rejections(), 0);
    std::cout << load().finished() << " gangs ran, under " << started_ << " processes; "
              << worst_moments_ << " faults came while one was partly bound\n";
  }

 private:
  std::filesystem::path kubeconfig_;
  std::optional<GangLoad> load_;
  std::mt19937 random_{1};
  int started_ = 0;
  int worst_moments_ = 0;
};

TEST_F(Storm, LeadersAreKilled) {
  for (int round = 0; round < rounds(3, 100); ++round) {
    sandbox::Scheduler* leader = find_leader();
    ASSERT_NE(leader, nullptr);
    choose_moment();
    leader->process().signal(SIGKILL);
    leader->process().wait();
    ASSERT_NE(find_leader(), nullptr);
    ASSERT_TRUE(makes_progress());
  }
  expect_every_gang_to_run_once();
  EXPECT_GE(worst_moments(), rounds(0, 10));
}

TEST_F(Storm, LeadersAreFrozenPastTheirLease) {
  for (int round = 0; round < rounds(2, 20); ++round) {
    sandbox::Scheduler* leader = find_leader();
    ASSERT_NE(leader, nullptr);
    choose_moment();
    leader->process().signal(SIGSTOP);
    ASSERT_TRUE(
        comes_true([&, before = load().submitted()] { return load().finished() >= before; }));
    leader->process().signal(SIGCONT);
    EXPECT_EQ(leader->process().wait(), 1);
  }
  expect_every_gang_to_run_once();
}

TEST_F(Storm, TheApiServerAndEtcdCrashAndHistoryIsCompacted) {
  for (int round = 0; round < rounds(1, 5); ++round) {
    choose_moment();
    plane().stop_api_server();
    compact_history();
    plane().start_api_server();
    ASSERT_TRUE(
        comes_true([&, before = load().submitted()] { return load().finished() >= before; }));
    choose_moment();
    plane().restart_etcd();
    ASSERT_TRUE(
        comes_true([&, before = load().submitted()] { return load().finished() >= before; }));
  }
  expect_every_gang_to_run_once();
}

TEST_F(Storm, PriorityAndFairnessThrottlesIt) {
  api().create(kThrottle);
  const auto was_throttled = [](const sandbox::Scheduler& replica) {
    return testing::Value(replica.get("/metrics").body,
                          testing::ContainsRegex(R"(outcome="throttled"[^}]*\} [1-9])"));
  };
  ASSERT_TRUE(
      comes_true([&] { return std::ranges::any_of(sandbox().schedulers(), was_throttled); }));
  for (int round = 0; round < rounds(3, 100); ++round) ASSERT_TRUE(makes_progress());
  expect_every_gang_to_run_once();
}

}  // namespace
}  // namespace muster::test
