#include "e2e/cluster_test.h"
#include "harness/command.h"

namespace muster::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

class Versions : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    start({.cluster = {.blocks = 1}});
  }

  // Adds a JobSet CRD whose storage version is v2.
  void add_job_sets(bool serves_known_version) {
    api().create(fmt::format(R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: jobsets.jobset.x-k8s.io}}
spec:
  group: jobset.x-k8s.io
  scope: Namespaced
  names: {{kind: JobSet, plural: jobsets}}
  versions:
  - &version
    name: v2
    served: true
    storage: true
    schema: {{openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}
  - {{<<: *version, name: v1alpha2, served: {}, storage: false}}
)",
                             serves_known_version));
  }

  // What the API server would make of a queued JobSet.
  std::string job_set_on_entry() {
    const kube::Response response = api().client().call(
        {"POST", "/apis/jobset.x-k8s.io/v2/namespaces/default/jobsets?dryRun=All", R"(
apiVersion: jobset.x-k8s.io/v2
kind: JobSet
metadata: {name: set, labels: {kueue.x-k8s.io/queue-name: team}}
spec: {replicatedJobs: [{name: a, template: {spec: {template: {spec: {containers: [{name: main}]}}}}}]}
)",
         "application/yaml"});
    if (!response.ok()) return kube::describe(response);
    return Object(response.body)["spec"]["suspend"] ? "suspended" : "left alone";
  }

  std::string diagnosis() {
    return run_program(
               {MUSTER_BINARY, "doctor", "--kubeconfig", sandbox().control_plane().kubeconfig()})
        .output;
  }
};

TEST_F(Versions, AnUnknownOneIsLeftAloneWithAWarningAndItsPodsAreBound) {
  const std::string warning = "JobSet of jobset.x-k8s.io/v2 is left alone";
  add_job_sets(/*serves_known_version=*/false);
  sandbox::SchedulerProcess& scheduler = start_with_webhook();
  EXPECT_TRUE(logs(scheduler, warning));
  EXPECT_TRUE(eventually([&] { return job_set_on_entry(); }, "left alone"));
  EXPECT_THAT(diagnosis(), ContainsRegex("versions +warning +" + warning));

  api().create("{apiVersion: jobset.x-k8s.io/v2, kind: JobSet, metadata: {name: set}}");
  api().create(
      fmt::format(R"(
apiVersion: v1
kind: Pod
metadata:
  name: member
  labels: {{app: member}}
  ownerReferences: [{{apiVersion: jobset.x-k8s.io/v2, kind: JobSet, name: set, uid: '{}', controller: true}}]
spec: {{schedulerName: muster, containers: [{{name: main, image: none}}]}}
)",
                  api().get({"jobset.x-k8s.io/v2", "JobSet"}, "set")["metadata"]["uid"].text()));
  EXPECT_TRUE(waits_saying("member", "waits for its owner"));
  EXPECT_TRUE(binds("member", 1));
}

TEST_F(Versions, OneThatIsConvertedToAKnownOneIsQueued) {
  add_job_sets(/*serves_known_version=*/true);
  start_with_webhook();
  EXPECT_TRUE(eventually([&] { return job_set_on_entry(); }, "suspended"));
  EXPECT_THAT(diagnosis(), ContainsRegex("versions +ok"));
}

TEST_F(Versions, AKindThatMayNotBeListedIsNotSuspended) {
  add_job_sets(/*serves_known_version=*/true);
  std::string role = formats::read_file(std::string(MUSTER_SOURCE) + "/deploy/rbac.yaml");
  const std::string group = "jobset.x-k8s.io";
  api().create(role.replace(role.find(group), group.size(), "example.com"));
  sandbox::SchedulerProcess& scheduler = start_with_role(sandbox().webhook_flags());
  ASSERT_TRUE(comes_to_suspend({.name = "probe", .queue = "any"}));
  EXPECT_TRUE(eventually([&] { return job_set_on_entry(); }, "left alone"));
  EXPECT_THAT(scheduler.process().log(), HasSubstr("a kind may not be read"));
}

}  // namespace
}  // namespace muster::test
