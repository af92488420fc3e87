#include <fmt/format.h>
#include <gmock/gmock.h>

#include "scheduler/controllers/harness.h"

namespace muster::test {
namespace {

using namespace std::chrono_literals;
using controllers::Outcome;
using dialects::DryRunPod;
using testing::IsEmpty;
using testing::SizeIs;

constexpr const char* kLabelledNamespace =
    "{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {pool: gpu}}}\n";

class DryRuns : public testing::Test, public Harness {
 protected:
  DryRuns() : Harness({.dry_runs_pods = true}) {
    create(rack("b0-r0", 2) + R"(---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: gpu}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 9}
)" + gpu_queue("team", 16, "preemption: {withinClusterQueue: LowerPriority}"));
  }

  // The answer to a dry run. `spec` holds more fields of the pod's spec, and `sidecar` another
  // container.
  static Outcome admitted(const std::string& spec, const std::string& sidecar = {}) {
    formats::JsonParser parser;
    return {
        .admitted = CopyOnWrite(dialects::decode_pod_template(parser.parse(fmt::format(
            R"({{"spec": {{{} "containers": [{} {{"resources": {{"limits": {{"nvidia.com/gpu": 8}}}}}}]}}}})",
            spec, sidecar))))};
  }

  void answer_dry_runs(const Outcome& outcome) {
    intercept = [outcome](const dialects::AnyWrite& action) {
      return std::holds_alternative<DryRunPod>(action) ? std::optional(outcome) : std::nullopt;
    };
  }

  void taint_nodes() {
    for (const char* name : {"b0-r0-n0", "b0-r0-n1"}) {
      dialects::NodeObject node = *cluster.node(name);
      node.node.taints.push_back({"nvidia.com/gpu", "present", Effect::NoSchedule});
      cluster.perform({.object = node});
    }
  }

  // Carries out all other writes, and returns the dry runs unanswered.
  std::vector<loop::PendingWrite> settle_but_for_dry_runs() {
    std::vector<loop::PendingWrite> open;
    for (int round = 0; round < 10; ++round) {
      pass(10ms);
      show_changes();
      for (const loop::PendingWrite& pending : turn()) {
        if (std::holds_alternative<DryRunPod>(pending.write.action)) {
          open.push_back(pending);
        } else {
          scheduler.on_outcome(pending, cluster.perform(pending.write), cluster.now());
        }
      }
    }
    return open;
  }

  const std::string tolerates_gpus =
      R"("tolerations": [{"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"}],)";
};

TEST_F(DryRuns, AnInjectedSidecarIsChargedAndAnInjectedSelectorIsObeyed) {
  answer_dry_runs(admitted(R"("nodeSelector": {"kubernetes.io/hostname": "b0-r0-n1"},)",
                           R"({"resources": {"requests": {"cpu": "95"}}},)"));
  create(R"(---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: team}
spec:
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [nvidia.com/gpu, cpu]
    flavors: [{name: gpu, resources: [{name: nvidia.com/gpu, nominalQuota: 16}, {name: cpu, nominalQuota: 99}]}]
)");
  settle<DryRunPod>();
  create(indexed_job({.name = "train", .queue = "team"}));
  settle<DryRunPod>();
  EXPECT_EQ(job("train").recorded_admission()->pod_sets.at(0).usage["cpu"], 95'000);
  EXPECT_EQ(node_of("train-0"), "b0-r0-n1");
}

TEST_F(DryRuns, AQueueNeedNotCoverWhatOnlyAnInjectedSidecarAsksFor) {
  answer_dry_runs(admitted("", R"({"resources": {"requests": {"cpu": "1"}}},)"));
  create(indexed_job({.name = "train", .queue = "team"}));
  settle<DryRunPod>();
  EXPECT_TRUE(runs("train"));
}

TEST_F(DryRuns, NothingIsRecordedOrEvictedBeforeTheAnswer) {
  answer_dry_runs(admitted(""));
  create(indexed_job({.name = "low", .queue = "team"}));
  settle<DryRunPod>();
  pass(1min);
  create(indexed_job({.name = "fits", .queue = "team"}) +
         indexed_job({.name = "urgent",
                      .pods = 2,
                      .spec = "schedulerName: muster, priorityClassName: high",
                      .queue = "team"}));
  const std::vector<loop::PendingWrite> open = settle_but_for_dry_runs();
  ASSERT_THAT(open, SizeIs(2));
  EXPECT_FALSE(job("fits").recorded_admission());
  EXPECT_FALSE(scheduler.engine().eviction(job("low").id));

  for (const loop::PendingWrite& pending : open) answer(pending, Outcome::Kind::Unknown);
  settle<DryRunPod>();
  EXPECT_TRUE(job("low").kueue_workload->evicted());
}

TEST_F(DryRuns, TemplatesThatDifferOnlyInTheirCommandsShareOne) {
  std::string sweep;
  for (int trial = 0; trial < 20; ++trial) {
    sweep += fmt::format(R"(---
apiVersion: batch/v1
kind: Job
metadata: {{name: trial-{0}, labels: {{kueue.x-k8s.io/queue-name: team}}}}
spec:
  template:
    metadata: {{labels: {{batch.kubernetes.io/job-name: trial-{0}}}}}
    spec: {{containers: [{{name: main, image: none, args: ['{0}'], resources: {{limits: {{nvidia.com/gpu: 8}}}}}}]}}
)",
                         trial);
  }
  answer_dry_runs(admitted(""));
  play<DryRunPod>(1min);
  create(sweep);
  EXPECT_THAT(play<DryRunPod>(1min), SizeIs(1));
}

TEST_F(DryRuns, WorkThatWaitsIsAskedAboutAgainAndWorkThatIsGoneIsNot) {
  taint_nodes();
  answer_dry_runs(admitted(""));
  create(indexed_job({.name = "train", .queue = "team"}));
  play<DryRunPod>(1min);
  EXPECT_FALSE(job("train").recorded_admission());
  answer_dry_runs(admitted(tolerates_gpus));
  pass(10min);
  settle<DryRunPod>();
  EXPECT_TRUE(job("train").recorded_admission());

  cluster.perform({.object = *job("train").owner->as<dialects::Job>(), .deletes = true});
  settle<DryRunPod>();
  pass(1h);
  EXPECT_THAT(settle<DryRunPod>(), IsEmpty());
}

TEST_F(DryRuns, OneIsRepeatedWhenAdmissionHasHadTimeToLearnOfAChange) {
  taint_nodes();
  answer_dry_runs(admitted(""));
  create(indexed_job({.name = "train", .queue = "team"}));
  play<DryRunPod>(1min);
  create(kLabelledNamespace);
  ASSERT_THAT(settle<DryRunPod>(), SizeIs(1));
  answer_dry_runs(admitted(tolerates_gpus));
  EXPECT_THAT(play<DryRunPod>(1min), SizeIs(1));
  EXPECT_TRUE(job("train").recorded_admission());
}

TEST_F(DryRuns, OneThatWasInFlightDuringAChangeIsRepeated) {
  taint_nodes();
  play<DryRunPod>(1min);
  create(indexed_job({.name = "train", .queue = "team"}));
  const std::vector<loop::PendingWrite> open = settle_but_for_dry_runs();
  ASSERT_THAT(open, SizeIs(1));
  create(kLabelledNamespace);
  ASSERT_THAT(settle_but_for_dry_runs(), IsEmpty());
  scheduler.on_outcome(open[0], admitted(""), cluster.now());
  answer_dry_runs(admitted(tolerates_gpus));
  EXPECT_THAT(play<DryRunPod>(1min), SizeIs(1));
  EXPECT_TRUE(job("train").recorded_admission());
}

TEST_F(DryRuns, WorkThatArrivesJustAfterAChangeIsAskedAboutTwice) {
  taint_nodes();
  answer_dry_runs(admitted(""));
  play<DryRunPod>(1min);
  create(kLabelledNamespace + indexed_job({.name = "train", .queue = "team"}));
  ASSERT_THAT(settle<DryRunPod>(), SizeIs(1));
  answer_dry_runs(admitted(tolerates_gpus));
  EXPECT_THAT(play<DryRunPod>(1min), SizeIs(1));
  EXPECT_TRUE(job("train").recorded_admission());
}

TEST_F(DryRuns, WorkWhoseOwnIsRefusedGetsTheTolerationThatOthersGot) {
  taint_nodes();
  answer_dry_runs({Outcome::Kind::Refused, "exceeded quota"});
  create(indexed_job({.name = "refused", .queue = "team"}));
  settle<DryRunPod>();
  EXPECT_FALSE(job("refused").recorded_admission());
  answer_dry_runs(admitted(tolerates_gpus));
  create(indexed_job({.name = "other", .queue = "team"}));
  settle<DryRunPod>();
  answer_dry_runs({Outcome::Kind::Refused, "exceeded quota"});
  play<DryRunPod>(10s);
  EXPECT_TRUE(job("refused").recorded_admission());
}

TEST_F(DryRuns, OneThatAFullResourceQuotaRefusesIsSentAgainWithNoRequests) {
  taint_nodes();
  intercept = [&](const dialects::AnyWrite& action) -> std::optional<Outcome> {
    const auto* dry_run = std::get_if<DryRunPod>(&action);
    if (!dry_run) return std::nullopt;
    dialects::PodTemplate pods = dry_run->pod.pods;
    if (pods.shape->requests.accelerators() > 0) return Outcome{Outcome::Kind::Refused, "full"};
    pods = dialects::with_edits(pods, {.tolerations = {{.key = "nvidia.com/gpu"}}});
    return Outcome{.admitted = CopyOnWrite(pods)};
  };
  create(indexed_job({.name = "train", .queue = "team"}));
  settle<DryRunPod>();
  ASSERT_TRUE(job("train").recorded_admission());
  EXPECT_EQ(job("train").recorded_admission()->pod_sets.at(0).usage["nvidia.com/gpu"], 8);
}

TEST_F(DryRuns, OneThatKeepsFailingIsTriedAgainOnceAResourceQuotaChanges) {
  taint_nodes();
  answer_dry_runs({Outcome::Kind::Refused, "exceeded quota"});
  create(indexed_job({.name = "train", .queue = "team"}));
  play<DryRunPod>(3min);
  answer_dry_runs(admitted(tolerates_gpus));
  create("{apiVersion: v1, kind: ResourceQuota, metadata: {name: pods}, spec: {hard: {pods: 9}}}");
  play<DryRunPod>(5s);
  EXPECT_TRUE(job("train").recorded_admission());
}

TEST_F(DryRuns, ADriversFollowersAreAskedAboutAndTheDriverIsNot) {
  taint_nodes();
  answer_dry_runs(admitted(tolerates_gpus));
  create(lone_pods(
      {.name = "driver",
       .annotations = "muster.dev/followers: '1', muster.dev/follower-requests: nvidia.com/gpu=8",
       .spec = "schedulerName: muster, tolerations: [{key: nvidia.com/gpu, operator: Exists}]"}));
  const std::vector<DryRunPod> sent = settle<DryRunPod>();
  ASSERT_THAT(sent, SizeIs(1));
  EXPECT_EQ(sent[0].pod.owner.name, "driver-0");
}

TEST_F(DryRuns, AJobsPodHasTheSelectorOfAFlavor) {
  create(
      "{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: gpu}, "
      "spec: {nodeLabels: {example.com/rack: r0}}}\n" +
      indexed_job({.name = "train", .queue = "team"}));
  const Labels expected = {{"example.com/rack", "r0"}};
  const std::vector<DryRunPod> sent = settle<DryRunPod>();
  ASSERT_THAT(sent, SizeIs(1));
  EXPECT_TRUE(sent[0].pod.node_selector == expected);
  EXPECT_TRUE(runs("train"));
}

TEST_F(DryRuns, TheFirstDecisionWaitsForThemButNotForLong) {
  create(indexed_job({.name = "train", .queue = "team"}) + lone_pods({.name = "small"}));
  ASSERT_THAT(settle_but_for_dry_runs(), SizeIs(1));
  EXPECT_EQ(node_of("small-0"), "");
  pass(2s);
  settle_but_for_dry_runs();
  EXPECT_NE(node_of("small-0"), "");
}

TEST_F(DryRuns, OnlyAFewAreOutForOneNamespaceAndTheRestFollow) {
  for (int number = 0; number < 9; ++number)
    create(indexed_job({.name = fmt::format("kind-{}", number), .queue = "team"}));
  const std::vector<loop::PendingWrite> open = settle_but_for_dry_runs();
  ASSERT_THAT(open, SizeIs(4));
  for (const loop::PendingWrite& pending : open)
    scheduler.on_outcome(pending, admitted(""), cluster.now());
  answer_dry_runs(admitted(""));
  EXPECT_THAT(settle<DryRunPod>(), SizeIs(5));
  EXPECT_FALSE(scheduler.cache().dry_run_cache().is_awaited());
}

}  // namespace
}  // namespace muster::test
