// Real faults under a steady load of gangs, with a leader and a standby.
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <random>

#include "e2e/cluster_test.h"
#include "harness/gang_load.h"

namespace muster::test {
namespace {

using testing::Contains;
using testing::ContainsRegex;
using testing::Ge;
using testing::Gt;
using testing::IsEmpty;
using testing::Pair;

// `./dev storm` sets this variable.
int rounds(int usually, int in_full) {
  return std::getenv("MUSTER_FULL_STORM") ? in_full : usually;
}

// A priority level with the fewest seats that the server allows, and no queue in front of them.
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
    api().create(formats::read_file(MUSTER_SOURCE "/deploy/rbac.yaml") +
                 gpu_queue("team", GangLoad::kQuota));
    kubeconfig_ = plane().folder().write("role.yaml", kubeconfig_of(plane(), "muster"));
    load_.emplace(plane().server(), GangLoad::Options{});
    ASSERT_TRUE(makes_progress());
  }

  sandbox::ControlPlane& plane() { return sandbox().control_plane(); }
  GangLoad& load() { return load_.value(); }

  // Replaces the replicas that have ended, as a Deployment would.
  void keep_two_replicas() {
    std::list<sandbox::SchedulerProcess>& replicas = sandbox().schedulers();
    replicas.remove_if([](sandbox::SchedulerProcess& replica) {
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

  // Like `eventually`, but it replaces the replicas that end meanwhile.
  [[nodiscard]] AssertionResult reaches(const auto& look, const auto& expected) {
    const auto look_with_two_replicas = [&] {
      keep_two_replicas();
      return look();
    };
    return eventually(look_with_two_replicas, expected);
  }

  [[nodiscard]] AssertionResult makes_progress() {
    return reaches([&] { return load().binds(); }, Gt(load().binds()));
  }

  [[nodiscard]] AssertionResult finishes_what_was_submitted() {
    return reaches([&] { return load().finished(); }, Ge(load().submitted()));
  }

  sandbox::SchedulerProcess* find_leader() {
    sandbox::SchedulerProcess* leader = nullptr;
    const auto count_leaders = [&] {
      int leaders = 0;
      for (sandbox::SchedulerProcess& replica : sandbox().schedulers()) {
        if (!reports(replica, "muster_leader 1")) continue;
        leader = &replica;
        ++leaders;
      }
      return leaders;
    };
    EXPECT_TRUE(reaches(count_leaders, Gt(0)));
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
    http::Client etcd({.url = plane().etcd_url()});
    const Object status(etcd.require({"POST", "/v3/maintenance/status", "{}"}));
    etcd.require({"POST", "/v3/kv/compaction",
                  fmt::format(R"({{"revision":"{}"}})", status["header"]["revision"].text())});
  }

  void expect_every_gang_to_run_once() {
    load().stop_submitting();
    EXPECT_TRUE(reaches([&] { return load().submitted() - load().finished(); }, 0))
        << "gangs are left, of " << load().submitted();
    EXPECT_TRUE(reaches([&] { return std::pair(api().list(kPod), used_gpus("team")); },
                        Pair(IsEmpty(), "0")));
    EXPECT_THAT(load().breaches(), IsEmpty());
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
    sandbox::SchedulerProcess* leader = find_leader();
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
    sandbox::SchedulerProcess* leader = find_leader();
    ASSERT_NE(leader, nullptr);
    choose_moment();
    leader->process().signal(SIGSTOP);
    ASSERT_TRUE(finishes_what_was_submitted());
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
    ASSERT_TRUE(finishes_what_was_submitted());
    choose_moment();
    plane().restart_etcd();
    ASSERT_TRUE(finishes_what_was_submitted());
  }
  expect_every_gang_to_run_once();
}

TEST_F(Storm, PriorityAndFairnessThrottlesIt) {
  api().create(kThrottle);
  const auto writes = [&] {
    std::vector<std::string> lines;
    for (const sandbox::SchedulerProcess& replica : sandbox().schedulers())
      std::ranges::copy(samples_like(replica, "muster_writes_total"), std::back_inserter(lines));
    return lines;
  };
  ASSERT_TRUE(reaches(writes, Contains(ContainsRegex(R"(outcome="throttled"[^}]*\} [1-9])"))));
  for (int round = 0; round < rounds(3, 100); ++round) ASSERT_TRUE(makes_progress());
  expect_every_gang_to_run_once();
}

}  // namespace
}  // namespace muster::test
