#include <gmock/gmock.h>

#include "scheduler/cache/cache_fixture.h"
#include "support/manifests.h"

namespace muster::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class FlushTest : public CacheTest {
 protected:
  FlushTest() { apply(node_and_queue()); }

  std::string blocker_of(std::string_view name) const {
    return workload(name)->blocker ? workload(name)->blocker->message : "";
  }
};

TEST_F(FlushTest, AWorkloadIsBuiltOnceForAllItsChangesAndOthersNotAtAll) {
  apply(JobManifest{.name = "other"}.yaml());
  const JobManifest job{.name = "train", .pods = 2};
  const cache::CacheChanges changes = apply(job.yaml() + job.pod(0) + job.pod(1) + job.admission());
  EXPECT_THAT(changes.workloads, ElementsAre(entry("train").id));
  EXPECT_THAT(flush().touched, IsEmpty());
}

TEST_F(FlushTest, ABindTouchesItsWorkloadWithoutBuildingItAgain) {
  JobManifest job{.name = "train"};
  apply(job.yaml() + job.pod(0) + job.admission());
  EXPECT_EQ(cache.waiting_pods(), 1);

  job.spec = "nodeName: b0-r0-n0";
  const cache::CacheChanges changes = apply(job.pod(0));
  EXPECT_THAT(changes.workloads, IsEmpty());
  EXPECT_THAT(changes.touched, ElementsAre(entry("train").id));
  EXPECT_EQ(cache.waiting_pods(), 0);
}

TEST_F(FlushTest, AnotherSchedulersPodUsesCapacityUntilItIsDeleted) {
  const std::string pod = lone_pods({.name = "foreign", .spec = "nodeName: b0-r0-n0"});
  const engine::NodeId node = engine.ledger().find_node("b0-r0-n0");
  apply(pod);
  EXPECT_EQ(engine.ledger().slots_on(node).size(), 1);
  EXPECT_EQ(cache.workloads().size(), 0);

  remove(pod);
  EXPECT_EQ(engine.ledger().slots_on(node).size(), 0);
}

TEST_F(FlushTest, AClaimThatArrivesLateUnblocksBothPodsAndTemplates) {
  const std::string volume = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]";
  apply(lone_pods({.name = "lone", .spec = "schedulerName: muster, " + volume}) +
        JobManifest{.name = "train", .spec = volume}.yaml());
  EXPECT_THAT(blocker_of("lone-0"), HasSubstr("needs the claim data, which does not exist"));
  EXPECT_THAT(blocker_of("train"), HasSubstr("needs the claim data, which does not exist"));

  apply(R"(---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, status: {phase: Bound}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, annotations: {pv.kubernetes.io/bind-completed: 'yes'}}
spec: {volumeName: disk}
status: {phase: Bound}
)");
  EXPECT_EQ(blocker_of("lone-0"), "");
  EXPECT_EQ(blocker_of("train"), "");
}

TEST_F(FlushTest, ADependantIsReleasedByTheFlushThatSeesItsDependencySucceed) {
  JobManifest first{.name = "first"};
  const JobManifest second{
      .name = "second",
      .metadata = std::string(kInTeamQueue) + ", annotations: {muster.dev/depends-on: first}"};
  apply(first.yaml() + second.yaml());
  EXPECT_EQ(blocker_of("second"), "waits for first to succeed");

  first.status = "succeeded: 1, conditions: [{type: Complete, status: 'True'}]";
  EXPECT_THAT(apply(first.yaml()).histories, ElementsAre("default"));
  EXPECT_EQ(blocker_of("second"), "");
}

TEST_F(FlushTest, ARefusedWriteBlocksItsWorkloadForAPauseThatDoubles) {
  apply(JobManifest{.name = "train"}.yaml());
  for (const Duration pause : {10s, 20s}) {
    cache.write_feedback().record_failed_write(entry("train").id, cache::FailedWrite::Kind::Resume,
                                               "denied", now);
    flush();
    EXPECT_EQ(blocker_of("train"), "denied");
    EXPECT_EQ(cache.next_deadline(), now + pause);
    now += pause;
    flush();
    EXPECT_EQ(blocker_of("train"), "");
  }
}

TEST_F(FlushTest, APreviewLeavesNothingBehind) {
  const Workload preview = cache.preview_workload(
      decode_manifests(JobManifest{.name = "train", .pods = 3}.yaml()).at(0), now);
  EXPECT_EQ(preview.root.size(), 3);
  EXPECT_EQ(preview.queue_binding->queue, "team");
  EXPECT_THAT(flush().touched, IsEmpty());
  EXPECT_EQ(cache.workloads().size(), 0);
  EXPECT_THAT(cache.workloads_by_queue(), IsEmpty());
}

}  // namespace
}  // namespace muster::test
