// The pods here have the labels, terms and selectors that JobSet's webhook gives them.
#include <csignal>

#include <fmt/format.h>

#include "e2e/cluster_test.h"

namespace muster::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

constexpr std::string_view kExclusiveSet = R"yaml(
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: {name}
  labels: {{{labels}}}
  annotations: {{alpha.jobset.sigs.k8s.io/exclusive-topology: example.com/rack}}
spec:
  suspend: {suspend}
  replicatedJobs:
  - name: slice
    replicas: 2
    template: {{spec: {{parallelism: 2, completions: 2, template: {{spec: {{{spec}}}}}}}}}
)yaml";

constexpr std::string_view kPodOfExclusiveSet = R"yaml(
apiVersion: v1
kind: Pod
metadata:
  name: {name}-{job}-{index}
  ownerReferences:
  - {{apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet, name: {name}, uid: {uid}, controller: true}}
  labels:
    app: {name}
    batch.kubernetes.io/job-completion-index: "{index}"
    jobset.sigs.k8s.io/jobset-name: {name}
    jobset.sigs.k8s.io/replicatedjob-name: slice
    jobset.sigs.k8s.io/job-index: "{job}"
    jobset.sigs.k8s.io/job-key: hash-{name}-{job}
    jobset.sigs.k8s.io/priority: "0"
spec:
  {{{spec}, {placing}}}
)yaml";

constexpr std::string_view kTermsOfLeader = R"yaml(affinity: {{
    podAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{{
      topologyKey: example.com/rack, namespaceSelector: {{}}, labelSelector: {{matchExpressions: [
        {{key: jobset.sigs.k8s.io/job-key, operator: In, values: [hash-{0}-{1}]}}]}}}}]}},
    podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{{
      topologyKey: example.com/rack, namespaceSelector: {{}}, labelSelector: {{matchExpressions: [
        {{key: jobset.sigs.k8s.io/job-key, operator: Exists}},
        {{key: jobset.sigs.k8s.io/job-key, operator: NotIn, values: [hash-{0}-{1}]}},
        {{key: jobset.sigs.k8s.io/priority, operator: In, values: ["0"]}}]}}}}]}}}})yaml";

constexpr std::string_view kSpecOfTile =
    "schedulerName: muster, restartPolicy: Never, "
    "containers: [{name: main, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]";

class ExclusiveTopology : public ClusterTest {
 protected:
  void start_with_racks(int racks, int nodes) {
    start({.cluster = {.blocks = 1, .racks_per_block = racks, .nodes_per_rack = nodes}});
    add_crds({job_set_});
    api().create(gpu_queue("team", 96));
  }

  void submit(const std::string& name, bool is_queued) {
    api().create(fmt::format(kExclusiveSet, fmt::arg("name", name), fmt::arg("spec", kSpecOfTile),
                             fmt::arg("labels", is_queued ? "kueue.x-k8s.io/queue-name: team" : ""),
                             fmt::arg("suspend", is_queued)));
  }

  [[nodiscard]] AssertionResult is_resumed(const std::string& name) {
    return becomes(job_set_, name, has_field({"spec"}, Not(HasSubstr(R"("suspend":true)"))));
  }

  void add_leader(const std::string& name, int job) {
    add_pod(name, job, 0, fmt::format(kTermsOfLeader, name, job));
  }

  void add_follower(const std::string& name, int job) {
    const std::string node =
        api().get(kPod, fmt::format("{}-{}-0", name, job))["spec"]["nodeName"].text();
    add_pod(name, job, 1, fmt::format("nodeSelector: {{example.com/rack: {}}}", node.substr(3, 2)));
  }

  const Kind job_set_{"jobset.x-k8s.io/v1alpha2", "JobSet"};

 private:
  void add_pod(const std::string& name, int job, int index, const std::string& placing) {
    const std::string uid = api().get(job_set_, name)["metadata"]["uid"].text();
    api().create(fmt::format(kPodOfExclusiveSet, fmt::arg("name", name), fmt::arg("job", job),
                             fmt::arg("index", index), fmt::arg("uid", uid),
                             fmt::arg("spec", kSpecOfTile), fmt::arg("placing", placing)));
  }
};

TEST_F(ExclusiveTopology, IsPlannedBeforeThePodsExistAndHoldsAcrossARestart) {
  start_with_racks(3, 4);
  sandbox::Process& first = sandbox().start_scheduler({"--leader-elect=false"}).process();
  submit("tiles", true);
  ASSERT_TRUE(is_resumed("tiles"));
  submit("rival", true);
  const auto lacks_a_rack =
      has_condition("QuotaReserved", "message", HasSubstr("each 2 in one exclusive rack"));
  ASSERT_TRUE(workload_becomes("rival", lacks_a_rack));
  add_leader("tiles", 0);
  ASSERT_TRUE(binds("tiles", 1));

  first.signal(SIGKILL);
  first.wait();
  sandbox().start_scheduler({"--leader-elect=false"});
  add_leader("tiles", 1);
  ASSERT_TRUE(binds("tiles", 2));
  for (const int job : {0, 1}) add_follower("tiles", job);
  ASSERT_TRUE(binds("tiles", 4));
  EXPECT_THAT(racks_of("tiles"), SizeIs(2));
  EXPECT_THAT(workload_of("rival"), lacks_a_rack);

  api().remove(job_set_, "tiles");
  api().remove_matching(kPod, "app=tiles");
  EXPECT_TRUE(is_resumed("rival"));
}

TEST_F(ExclusiveTopology, BindsNoLeaderUntilAllExistAndKeepsRoomForTheirFollowers) {
  start_with_racks(2, 2);
  sandbox().start_scheduler();
  submit("tiles", false);
  add_leader("tiles", 0);
  ASSERT_TRUE(waits_saying("tiles", "waits for its pods: 1 of 2 exist"));
  add_leader("tiles", 1);
  ASSERT_TRUE(binds("tiles", 2));

  api().create(lone_pods({.name = "other"}));
  ASSERT_TRUE(waits_saying("other", "4 are full"));
  for (const int job : {0, 1}) add_follower("tiles", job);
  ASSERT_TRUE(binds("tiles", 4));
  EXPECT_THAT(nodes_of("other"), IsEmpty());
}

}  // namespace
}  // namespace muster::test
