#include <gmock/gmock.h>

#include "scheduler/cache/cache_fixture.h"

namespace muster::test {
namespace {

using namespace std::chrono_literals;
using testing::SizeIs;

class OwnerIndexTest : public CacheTest {
 protected:
  OwnerIndexTest() { apply(node_and_queue()); }
};

TEST_F(OwnerIndexTest, APodMovesUpAsItsOwnersArrive) {
  apply(ray_head());
  EXPECT_EQ(workload_of_pod("ray-x7-head"), "ray-x7-head");
  apply(ray_cluster());
  EXPECT_EQ(workload_of_pod("ray-x7-head"), "ray-x7");
  apply(ray_job());
  EXPECT_EQ(workload_of_pod("ray-x7-head"), "ray");
  EXPECT_THAT(cache.pods_under(*entry("ray-x7").key), SizeIs(1));
}

TEST_F(OwnerIndexTest, ANestedOwnerIsAWorkloadOnlyWithoutItsParent) {
  apply(ray_job() + ray_cluster() + ray_head());
  EXPECT_TRUE(entry("ray-x7").is_part);
  EXPECT_EQ(workload("ray-x7"), nullptr);

  remove(ray_job());
  flush();
  EXPECT_EQ(workload_of_pod("ray-x7-head"), "ray-x7");
  EXPECT_NE(workload("ray-x7"), nullptr);
}

TEST_F(OwnerIndexTest, APodWaitsALittleForAMissingOwner) {
  apply(ray_head());
  ASSERT_TRUE(workload("ray-x7-head")->blocker);
  EXPECT_EQ(workload("ray-x7-head")->blocker->message, "waits for its owner to appear");
  EXPECT_EQ(cache.next_deadline(), now + 15s);

  now += 15s;
  flush();
  EXPECT_FALSE(workload("ray-x7-head")->blocker);
}

TEST_F(OwnerIndexTest, APodWaitsLongerForAnOwnerOfAServedKind) {
  cache.set_served("RayCluster.ray.io", true);
  apply(ray_head());
  EXPECT_EQ(cache.next_deadline(), now + 15min);
}

TEST_F(OwnerIndexTest, AJobIsNotTheOwnerOfItsNamesakesPods) {
  const JobManifest first{.name = "train", .uid = "first"};
  apply(first.yaml() + first.pod(0));
  EXPECT_NE(cache.job_of(cache.pod("default/train-0")->pod), nullptr);

  apply(JobManifest{.name = "train", .uid = "second"}.yaml());
  EXPECT_EQ(cache.job_of(cache.pod("default/train-0")->pod), nullptr);
}

}  // namespace
}  // namespace muster::test
