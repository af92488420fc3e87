#include <gmock/gmock.h>

#include "scheduler/controllers/harness.h"
#include "scheduler/status/messages.h"

namespace muster::test {
namespace {

using namespace std::chrono_literals;
using controllers::Outcome;
using dialects::AnyWrite;
using testing::HasSubstr;
using testing::IsEmpty;

// The queue has quota for one of its Jobs at a time.
class FailedWrites : public ControlTest {
 protected:
  FailedWrites() {
    create(rack("b0-r0", 2) + R"(---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: gpu}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 9}
)" + gpu_queue("team", 8, "preemption: {withinClusterQueue: LowerPriority}"));
  }

  void submit(const std::string& name, const std::string& spec = "schedulerName: muster") {
    create(indexed_job({.name = name, .spec = spec, .queue = "team"}));
    pass(1s);
  }

  void submit_urgent() { submit("urgent", "schedulerName: muster, priorityClassName: high"); }

  // Makes the writes of this type for the Job `bad` fail.
  template <typename Type>
  void answer_with(Outcome::Kind kind) {
    intercept = [kind](const AnyWrite& action) -> std::optional<Outcome> {
      const bool is_meant = std::holds_alternative<Type>(action) &&
                            dialects::object_of(action).name.find("bad") != std::string::npos;
      return is_meant ? std::optional(Outcome{kind, "the policy says no"}) : std::nullopt;
    };
  }

  void accept_all() {
    intercept = [](const AnyWrite&) { return std::nullopt; };
  }

  std::string reason_of(const std::string& name) {
    const std::optional<engine::Refusal> refusal = scheduler.engine().explain(job(name).id);
    return refusal ? status::describe(*refusal) : "";
  }

  void expect_to_yield_and_recover(const std::string& words) {
    submit("bad");
    submit("behind");
    play<dialects::Bind>(5s);
    EXPECT_TRUE(runs("behind"));
    EXPECT_THAT(reason_of("bad"), HasSubstr(words + ": the policy says no"));

    accept_all();
    cluster.end_pod("default/behind-0", dialects::Phase::Succeeded);
    play<dialects::Bind>(2min);
    EXPECT_TRUE(runs("bad"));
  }
};

TEST_F(FailedWrites, WorkWhoseWorkloadIsRefusedGivesUpItsQuota) {
  answer_with<dialects::CreateWorkload>(Outcome::Kind::Refused);
  expect_to_yield_and_recover("has a Workload that could not be written");
}

TEST_F(FailedWrites, WorkWhoseAdmissionIsRefusedGivesUpItsQuota) {
  answer_with<dialects::SetWorkloadStatus>(Outcome::Kind::Refused);
  expect_to_yield_and_recover("has a Workload that could not be written");
}

TEST_F(FailedWrites, WorkThatCannotBeResumedGivesUpItsQuota) {
  answer_with<dialects::EditJob>(Outcome::Kind::Refused);
  expect_to_yield_and_recover("could not be resumed");
}

TEST_F(FailedWrites, WorkWhosePodsMayNotBeBoundGivesUpItsQuota) {
  answer_with<dialects::Bind>(Outcome::Kind::Refused);
  submit("bad");
  submit("behind");
  play<dialects::Bind>(30s);
  EXPECT_TRUE(runs("behind"));
  EXPECT_THAT(reason_of("bad"), HasSubstr("could not be started"));
}

TEST_F(FailedWrites, WorkWhoseWorkloadsNameIsTakenGivesUpItsQuotaAfterAMinute) {
  answer_with<dialects::CreateWorkload>(Outcome::Kind::Outdated);
  submit("bad");
  submit("behind");
  EXPECT_THAT(play<dialects::Bind>(30s), IsEmpty());
  play<dialects::Bind>(1min);
  EXPECT_TRUE(runs("behind"));
}

TEST_F(FailedWrites, AnAdmissionThatMayHaveBeenRecordedKeepsItsQuota) {
  answer_with<dialects::SetWorkloadStatus>(Outcome::Kind::Unknown);
  submit("bad");
  submit("behind");
  EXPECT_THAT(play<dialects::Bind>(2min), IsEmpty());
  EXPECT_TRUE(scheduler.engine().admission(job("bad").id));
}

TEST_F(FailedWrites, AVictimThatCannotBeSuspendedLosesItsPodsAndItsQuota) {
  submit("bad");
  settle<dialects::Bind>();
  answer_with<dialects::SetSuspended>(Outcome::Kind::Refused);
  submit_urgent();
  play<dialects::Bind>(5s);
  ASSERT_TRUE(cluster.pod("default/bad-0")->metadata.deleting);
  cluster.erase_pod("default/bad-0");
  play<dialects::Bind>(5s);
  EXPECT_TRUE(runs("urgent"));
  EXPECT_FALSE(job("bad").recorded_admission());
}

TEST_F(FailedWrites, AVictimWhoseEvictionCannotBeRecordedIsEvictedWithoutItsWorkload) {
  submit("bad");
  settle<dialects::Bind>();
  answer_with<dialects::SetWorkloadStatus>(Outcome::Kind::Refused);
  submit_urgent();
  play<dialects::Bind>(5s);
  ASSERT_TRUE(cluster.pod("default/bad-0")->metadata.deleting);
  cluster.erase_pod("default/bad-0");
  play<dialects::Bind>(5s);
  EXPECT_TRUE(runs("urgent"));
}

TEST_F(FailedWrites, AVictimWhoseTemplateCannotBePutBackGivesUpItsQuota) {
  create(
      "{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: gpu}, "
      "spec: {nodeLabels: {example.com/rack: r0}}}");
  submit("bad");
  settle<dialects::Bind>();
  answer_with<dialects::EditJob>(Outcome::Kind::Refused);
  submit_urgent();
  settle<dialects::Bind>();
  cluster.erase_pod("default/bad-0");
  play<dialects::Bind>(5s);
  EXPECT_TRUE(job("bad").has_failed(cache::FailedWrite::Kind::Restore));
  EXPECT_TRUE(runs("urgent"));
}

// No operator runs here, so the pod stays when its owner is suspended.
TEST_F(FailedWrites, AVictimWhoseControllerIgnoresTheSuspensionLosesItsPods) {
  create(R"(---
apiVersion: ray.io/v1
kind: RayCluster
metadata: {name: deaf, uid: u1, labels: {kueue.x-k8s.io/queue-name: team}}
spec:
  headGroupSpec:
    template:
      spec: &spec
        schedulerName: muster
        containers: [{name: main, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: head
  labels: {ray.io/node-type: head}
  ownerReferences: [{apiVersion: ray.io/v1, kind: RayCluster, name: deaf, uid: u1, controller: true}]
spec:
  schedulerName: muster
  containers: [{name: main, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]
)");
  ASSERT_THAT(settle<dialects::Bind>(), testing::SizeIs(1));
  submit_urgent();
  play<dialects::Bind>(25s);
  EXPECT_FALSE(cluster.pod("default/head")->metadata.deleting);
  play<dialects::Bind>(10s);
  ASSERT_TRUE(cluster.pod("default/head")->metadata.deleting);
  cluster.erase_pod("default/head");
  settle<dialects::Bind>();
  EXPECT_TRUE(runs("urgent"));
}

}  // namespace
}  // namespace muster::test
