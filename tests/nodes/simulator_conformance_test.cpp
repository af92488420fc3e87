// Runs the same tests against the real kubelet and Job controller, and against their stand-ins.
#include <algorithm>
#include <array>
#include <memory>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "dialects/muster/simulation_annotations.h"
#include "nodes/any_cluster.h"
#include "nodes/api_clusters.h"
#include "nodes/shell_work.h"
#include "nodes/simulated_cluster.h"

namespace muster::test {
namespace {

using testing::AssertionResult;
using testing::Contains;
using testing::IsEmpty;
using testing::SizeIs;

constexpr const char* kIgnoresDisruptions =
    "backoffLimit: 0, podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: "
    "DisruptionTarget}]}]}";

// As in "Running", "Failed with 143, deleting" or "Failed, rejected for lack of room".
std::string describe(const dialects::Pod& pod) {
  constexpr std::array kPhases = {"Pending", "Running", "Succeeded", "Failed"};
  return fmt::format("{}{}{}{}{}", kPhases.at(static_cast<size_t>(pod.phase)),
                     pod.exit_code == 0 ? "" : fmt::format(" with {}", pod.exit_code),
                     pod.rejected ? ", rejected" : "",
                     pod.rejected_for_capacity ? " for lack of room" : "",
                     pod.metadata.deleting ? ", deleting" : "");
}

struct Implementation {
  std::unique_ptr<AnyCluster> (*make)();
};

class KubeletConformance : public testing::TestWithParam<Implementation> {
 public:
  static void TearDownTestSuite() { stop_api_clusters(); }

 protected:
  void SetUp() override { cluster_ = GetParam().make(); }
  void TearDown() override { cluster_.reset(); }

  AnyCluster& cluster() { return *cluster_; }

  [[nodiscard]] AssertionResult comes_to(const auto& look, const auto& expected) {
    const auto matcher = testing::SafeMatcherCast<const decltype(look())&>(expected);
    if (cluster().wait_until([&] { return matcher.Matches(look()); }))
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "last saw " << testing::PrintToString(look());
  }

  std::string state(const std::string& name) {
    for (const dialects::Pod& pod : cluster().pods()) {
      if (pod.metadata.name == name) return describe(pod);
    }
    return "gone";
  }

  [[nodiscard]] AssertionResult becomes(const std::string& pod, const std::string& expected) {
    return comes_to([&] { return state(pod); }, expected);
  }

  [[nodiscard]] AssertionResult passed_through(const std::string& pod,
                                               const std::string& expected) {
    const auto states = [&] {
      std::vector<std::string> seen;
      for (const dialects::Pod& version : cluster().history(pod)) seen.push_back(describe(version));
      return seen;
    };
    return comes_to(states, Contains(expected));
  }

  std::vector<std::string> unbound_pods(const std::string& job) {
    std::vector<std::string> names;
    for (const dialects::Pod& pod : cluster().pods()) {
      if (pod.owner && pod.owner->name == job && !pod.bound() && pod.live())
        names.push_back(pod.metadata.name);
    }
    return names;
  }

  [[nodiscard]] AssertionResult gets_a_pod(const std::string& job) {
    return comes_to([&] { return unbound_pods(job); }, SizeIs(1));
  }

  // Waits for the Job's next pod, binds it, and returns its name once it runs.
  std::string run_next_pod(const std::string& job, const std::string& node = kFirstNode) {
    EXPECT_TRUE(gets_a_pod(job));
    const std::string pod = unbound_pods(job).at(0);
    cluster().bind(pod, node);
    EXPECT_TRUE(becomes(pod, "Running"));
    return pod;
  }

  void create_bound(const ShellWork& work) {
    cluster().create(shell_pod(work));
    cluster().bind(work.name, kFirstNode);
  }

  int64_t retries_left(const std::string& job) { return cluster().job(job).retries_left(); }

 private:
  std::unique_ptr<AnyCluster> cluster_;
};

TEST_P(KubeletConformance, ADeletedPodEndsAsItsContainerExitsBeforeItGoes) {
  create_bound({.name = "plain", .gpus = 1});
  create_bound({.name = "graceful", .gpus = 1, .exit_code_on_stop = 0});
  for (const char* pod : {"plain", "graceful"}) {
    ASSERT_TRUE(becomes(pod, "Running"));
    cluster().remove(pod);
  }
  for (const char* pod : {"plain", "graceful"}) ASSERT_TRUE(becomes(pod, "gone"));
  EXPECT_TRUE(passed_through("plain", "Failed with 143, deleting"));
  EXPECT_TRUE(passed_through("graceful", "Succeeded, deleting"));
}

TEST_P(KubeletConformance, APodWhoseImageCannotBePulledStaysPendingAndHoldsItsGpus) {
  create_bound({.name = "typo",
                .exit_code_on_stop = 0,
                .image = "localhost/absent:1",
                .annotations = fmt::format("{}: ImagePullBackOff", dialects::kCannotStart)});
  ASSERT_TRUE(comes_to([&] { return cluster().waiting_reason("typo"); }, "ImagePullBackOff"));
  EXPECT_EQ(state("typo"), "Pending");
  EXPECT_NE(cluster().pods().at(0).started, kNever);

  // A kubelet words a lack of devices differently from a lack of CPUs.
  create_bound({.name = "excess", .gpus = 1});
  EXPECT_TRUE(becomes("excess", "Failed, rejected for lack of room"));
  create_bound({.name = "huge", .gpus = 0, .resources = "requests: {cpu: 10000}"});
  EXPECT_TRUE(becomes("huge", "Failed, rejected for lack of room"));

  cluster().remove("typo");
  ASSERT_TRUE(becomes("typo", "gone"));
  EXPECT_TRUE(passed_through("typo", "Failed with 137, deleting"));
}

TEST_P(KubeletConformance, AJobCountsADeletedPodAsAFailureAndFailsPastItsBackoffLimit) {
  cluster().create(shell_job({.name = "train", .job_spec = "backoffLimit: 1"}));
  cluster().remove(run_next_pod("train"));
  ASSERT_TRUE(comes_to([&] { return retries_left("train"); }, 0));
  EXPECT_FALSE(cluster().job("train").ended());

  cluster().evict(run_next_pod("train", kSecondNode));
  EXPECT_TRUE(comes_to([&] { return cluster().job("train").phase; }, dialects::Phase::Failed));
  EXPECT_THAT(unbound_pods("train"), IsEmpty());
}

TEST_P(KubeletConformance, APolicyThatIgnoresDisruptionsMakesAnEvictionFreeButNotADeletion) {
  cluster().create(shell_job({.name = "train", .job_spec = kIgnoresDisruptions}));
  cluster().evict(run_next_pod("train"));
  const std::string replacement = run_next_pod("train");
  EXPECT_EQ(retries_left("train"), 0);
  EXPECT_FALSE(cluster().job("train").ended());

  cluster().remove(replacement);
  EXPECT_TRUE(comes_to([&] { return cluster().job("train").phase; }, dialects::Phase::Failed));
}

TEST_P(KubeletConformance, UnderSuchAPolicyAnEvictedPodThatExitsWithZeroCompletesItsIndex) {
  cluster().create(
      shell_job({.name = "train", .exit_code_on_stop = 0, .job_spec = kIgnoresDisruptions}));
  cluster().evict(run_next_pod("train"));
  EXPECT_TRUE(comes_to([&] { return cluster().job("train").phase; }, dialects::Phase::Succeeded));
}

TEST_P(KubeletConformance, SuspendingAJobCostsNoRetryAndCompletesNoIndex) {
  for (const auto& [job, exit_code] : {std::pair("plain", 143), std::pair("graceful", 0)}) {
    SCOPED_TRACE(job);
    cluster().create(
        shell_job({.name = job, .exit_code_on_stop = exit_code, .job_spec = "backoffLimit: 0"}));
    const std::string pod = run_next_pod(job);
    cluster().set_suspended(job, true);
    ASSERT_TRUE(becomes(pod, "gone"));
    cluster().set_suspended(job, false);
    ASSERT_TRUE(gets_a_pod(job));
    EXPECT_EQ(retries_left(job), 0);
    EXPECT_EQ(cluster().job(job).succeeded, 0);
  }
}

TEST_P(KubeletConformance, APodThatHasLostItsFinalizerCostsNoRetryAndCompletesNoIndex) {
  for (const auto& [job, fields] :
       {std::pair("plain", "backoffLimit: 0"), std::pair("policy", kIgnoresDisruptions)}) {
    SCOPED_TRACE(job);
    cluster().create(shell_job({.name = job, .exit_code_on_stop = 0, .job_spec = fields}));
    const std::string pod = run_next_pod(job);
    cluster().untrack(pod);
    cluster().remove(pod);
    ASSERT_TRUE(becomes(pod, "gone"));
    ASSERT_TRUE(gets_a_pod(job));
    EXPECT_EQ(retries_left(job), 0);
    EXPECT_EQ(cluster().job(job).succeeded, 0);
  }
}

TEST_P(KubeletConformance, AnIndexThatHasNoRetriesLeftFailsAloneAndTheJobFailsAtItsEnd) {
  cluster().create(
      shell_job({.name = "sweep", .pods = 2, .gpus = 1, .job_spec = "backoffLimitPerIndex: 0"}));
  ASSERT_TRUE(comes_to([&] { return unbound_pods("sweep"); }, SizeIs(2)));
  const std::vector<std::string> pods = unbound_pods("sweep");
  cluster().set_failed(pods[0]);
  ASSERT_TRUE(comes_to([&] { return cluster().job("sweep").ended_indexes.size(); }, 1));
  EXPECT_FALSE(cluster().job("sweep").ended());
  EXPECT_EQ(unbound_pods("sweep"), std::vector{pods[1]});
  cluster().set_failed(pods[1]);
  EXPECT_TRUE(comes_to([&] { return cluster().job("sweep").failure; }, "FailedIndexes"));
}

// These checks share one test, since Kubernetes takes long to find a real node dead.
TEST_P(KubeletConformance, NothingEndsOnADeadNodeAndOnlyAJobWithAPolicyWaitsForThat) {
  create_bound({.name = "lone", .gpus = 1});
  cluster().create(shell_job({.name = "plain", .gpus = 1}) +
                   shell_job({.name = "policy", .gpus = 1, .job_spec = kIgnoresDisruptions}));
  const std::string replaced = run_next_pod("plain");
  const std::string awaited = run_next_pod("policy");
  ASSERT_TRUE(becomes("lone", "Running"));
  cluster().kill_node(kFirstNode);
  EXPECT_EQ(state("lone"), "Running");

  for (const std::string& pod : {awaited, replaced, std::string("lone")}) cluster().evict(pod);
  ASSERT_TRUE(gets_a_pod("plain"));
  EXPECT_EQ(retries_left("plain"), 5);
  cluster().settle();
  for (const std::string& pod : {awaited, replaced, std::string("lone")})
    EXPECT_EQ(state(pod), "Running, deleting") << pod;
  EXPECT_THAT(unbound_pods("policy"), IsEmpty());

  // The Job's finalizer keeps its pod.
  cluster().force_remove("lone");
  cluster().force_remove(awaited);
  ASSERT_TRUE(becomes("lone", "gone"));
  cluster().settle();
  EXPECT_EQ(state(awaited), "Running, deleting");
  EXPECT_THAT(unbound_pods("policy"), IsEmpty());

  cluster().set_failed(awaited);
  // The simulator may give the pod's name to its replacement.
  EXPECT_TRUE(comes_to([&] { return state(awaited); }, testing::AnyOf("gone", "Pending")));
  EXPECT_TRUE(gets_a_pod("policy"));
  EXPECT_EQ(retries_left("policy"), 0);
}

INSTANTIATE_TEST_SUITE_P(Real, KubeletConformance,
                         testing::Values(Implementation{make_real_cluster}));
INSTANTIATE_TEST_SUITE_P(Sandbox, KubeletConformance,
                         testing::Values(Implementation{make_sandbox_cluster}));
INSTANTIATE_TEST_SUITE_P(Simulated, KubeletConformance,
                         testing::Values(Implementation{make_simulated_cluster}));

}  // namespace
}  // namespace muster::test
