#include <gmock/gmock.h>

#include "dialects/core/pod_mutation.h"
#include "scheduler/controllers/harness.h"

namespace muster::test {
namespace {

using namespace std::chrono_literals;
using dialects::CreatePlaceholder;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

class Placeholders : public testing::Test, public Harness {
 protected:
  explicit Placeholders(bool dry_runs_pods = false)
      : Harness({.settings = {.autoscaling = {.has_other_autoscaler = true}},
                 .dry_runs_pods = dry_runs_pods}) {
    create("{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: gpu}}\n" +
           gpu_queue("team", 32));
  }

  // Two Jobs of two pods.
  void create_job_set(const std::string& annotations, const std::string& spec) {
    create(R"(
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata: {name: tiles, labels: {kueue.x-k8s.io/queue-name: team}, annotations: {)" +
           annotations + R"(}}
spec:
  replicatedJobs:
  - name: slice
    replicas: 2
    template:
      spec:
        parallelism: 2
        completions: 2
        template:
          spec: {containers: [{name: main, image: none, resources: {limits: {nvidia.com/gpu: 1}}}], )" +
           spec + "}");
  }

  // The pod as an API server stores it; the simulated cluster ignores placeholders. `has_plugin`
  // says whether the server runs ExtendedResourceToleration.
  static dialects::Pod pod_of(const CreatePlaceholder& create, bool has_plugin = false) {
    dialects::Pod pod{create.object, dialects::with_edits(create.pods, create.edits)};
    pod.metadata.uid = pod.metadata.name;
    pod.metadata.resource_version = "1";
    pod.spec.labels.set(dialects::kPlaceholderLabel, create.workload);
    if (has_plugin) dialects::tolerate_extended_resources(pod.spec);
    return pod;
  }

  static std::set<std::string> groups_of(const std::vector<CreatePlaceholder>& placeholders) {
    std::set<std::string> groups;
    for (const CreatePlaceholder& one : placeholders) groups.insert(one.group);
    return groups;
  }
};

TEST_F(Placeholders, AJobThatCanDoWithFewerPodsGetsAsManyAsItHasQuotaFor) {
  create(indexed_job({.name = "part",
                      .pods = 9,
                      .queue = "team",
                      .own_annotations = "kueue.x-k8s.io/job-min-parallelism: '2'"}));
  EXPECT_THAT(play<CreatePlaceholder>(5s), SizeIs(4));
}

TEST_F(Placeholders, ThoseOfExclusiveJobsKeepApart) {
  create_job_set("alpha.jobset.sigs.k8s.io/exclusive-topology: pool", "");
  const std::vector<CreatePlaceholder> made = play<CreatePlaceholder>(5s);
  ASSERT_THAT(made, SizeIs(4));
  EXPECT_THAT(made[0].apart_by, ElementsAre("pool"));
  EXPECT_THAT(groups_of(made), SizeIs(2));
}

TEST_F(Placeholders, AnAntiAffinityOnTheOperatorsLabelHoldsForThemAndForThePlan) {
  create(rack("b0-r0", 1));
  create_job_set("",
                 "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
                 "[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: "
                 "{jobset.sigs.k8s.io/jobset-name: tiles}}}]}}");
  const std::vector<CreatePlaceholder> made = play<CreatePlaceholder>(5s);
  ASSERT_THAT(made, SizeIs(4));
  EXPECT_THAT(made[0].apart_by, ElementsAre("kubernetes.io/hostname"));
  EXPECT_THAT(groups_of(made), SizeIs(4));
}

TEST_F(Placeholders, OneThatShowsIsMarkedAndOneThatDoesNotIsCreatedAgain) {
  create(indexed_job({.name = "train", .pods = 2, .queue = "team"}));
  const std::vector<CreatePlaceholder> made = play<CreatePlaceholder>(5s);
  ASSERT_THAT(made, SizeIs(2));
  scheduler.set(pod_of(made[1]));
  const std::vector<dialects::SetWaiting> marked = play<dialects::SetWaiting>(1s);
  ASSERT_THAT(marked, SizeIs(1));
  EXPECT_EQ(marked[0].object.name, made[1].object.name);
  EXPECT_THAT(play<CreatePlaceholder>(4s), IsEmpty());
  const std::vector<CreatePlaceholder> again = play<CreatePlaceholder>(5s);
  ASSERT_THAT(again, SizeIs(1));
  EXPECT_EQ(again[0].object.name, made[0].object.name);
}

TEST_F(Placeholders, TheyAreReplacedWhenTheirFlavorChanges) {
  create(indexed_job({.name = "train", .queue = "team"}));
  const std::vector<CreatePlaceholder> made = play<CreatePlaceholder>(5s);
  ASSERT_THAT(made, SizeIs(1));
  dialects::Pod marked = pod_of(made[0]);
  marked.condition.edit().reason = "Unschedulable";
  scheduler.set(marked);
  play<CreatePlaceholder>(1s);
  std::vector<std::string> deleted;
  intercept = [&](const dialects::AnyWrite& write) {
    if (const auto* pod = std::get_if<dialects::DeletePod>(&write))
      deleted.push_back(pod->object.name);
    return std::nullopt;
  };
  create(
      "{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: gpu}, "
      "spec: {nodeLabels: {pool: fast}}}");
  const std::vector<CreatePlaceholder> replaced = play<CreatePlaceholder>(5s);
  ASSERT_THAT(replaced, SizeIs(1));
  EXPECT_NE(replaced[0].edits.node_selector.find("pool"), nullptr);
  EXPECT_THAT(deleted, ElementsAre(made[0].object.name));
}

// The only node is tainted for GPUs, and a full ResourceQuota refuses every dry run.
class PlaceholderTolerations : public Placeholders {
 protected:
  PlaceholderTolerations() : Placeholders(/*dry_runs_pods=*/true) {
    create(rack("b0-r0", 1));
    dialects::NodeObject node = *cluster.node("b0-r0-n0");
    node.node.taints.push_back({"nvidia.com/gpu", "present", Effect::NoSchedule});
    cluster.perform({.object = node});
    intercept = [](const dialects::AnyWrite& write) -> std::optional<controllers::Outcome> {
      if (!std::holds_alternative<dialects::DryRunPod>(write)) return std::nullopt;
      return controllers::Outcome{controllers::Outcome::Kind::Refused, "exceeded quota"};
    };
  }

  // Shows the placeholders of a Job that is too large for the node. Returns whether a Job that fits
  // the node, but states no toleration, is admitted afterwards.
  bool admits_plain_job(const std::string& spec, bool has_plugin) {
    create(indexed_job({.name = "large", .pods = 2, .spec = spec, .queue = "team"}));
    const std::vector<CreatePlaceholder> made = play<CreatePlaceholder>(5s);
    EXPECT_THAT(made, SizeIs(2));
    for (const CreatePlaceholder& one : made) scheduler.set(pod_of(one, has_plugin));
    play<CreatePlaceholder>(1s);
    create(indexed_job({.name = "plain", .queue = "team"}));
    play<CreatePlaceholder>(20s);
    return job("plain").recorded_admission() != nullptr;
  }

  const std::string toleration =
      "tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]";
};

TEST_F(PlaceholderTolerations, OneThatAdmissionAddedShowsThePlugin) {
  EXPECT_TRUE(admits_plain_job("schedulerName: muster", /*has_plugin=*/true));
}

TEST_F(PlaceholderTolerations, OneFromTheTemplateShowsNothing) {
  EXPECT_FALSE(admits_plain_job("schedulerName: muster, " + toleration, /*has_plugin=*/false));
}

TEST_F(PlaceholderTolerations, OneFromAFlavorShowsNothing) {
  create(
      "{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: gpu}, spec: {" +
      toleration + "}}");
  create(indexed_job({.name = "large", .pods = 2, .queue = "team"}));
  const std::vector<CreatePlaceholder> made = play<CreatePlaceholder>(5s);
  ASSERT_THAT(made, SizeIs(2));
  for (const CreatePlaceholder& one : made) scheduler.set(pod_of(one));
  play<CreatePlaceholder>(1s);
  create("{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: gpu}}\n" +
         indexed_job({.name = "plain", .queue = "team"}));
  play<CreatePlaceholder>(20s);
  EXPECT_FALSE(job("plain").recorded_admission());
}

}  // namespace
}  // namespace muster::test
