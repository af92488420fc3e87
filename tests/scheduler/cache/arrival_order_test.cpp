#include <algorithm>
#include <map>
#include <random>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "scheduler/cache/cache_fixture.h"
#include "support/manifests.h"

namespace muster::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Key;

constexpr int kShuffles = 40;

// One workload of each way of joining objects: by owner, by a chain of owners, by a label, by a
// PodGroup, and a lone pod with a volume.
std::vector<dialects::Object> mixed_cluster() {
  const JobManifest admitted{.name = "admitted", .pods = 2, .spec = "nodeName: b0-r0-n0"};
  const JobManifest suspended{.name = "suspended", .pods = 3, .spec = "priorityClassName: high"};
  return decode_manifests(
      node_and_queue() + admitted.yaml() + admitted.pod(0) + admitted.pod(1) +
      admitted.admission() + suspended.yaml() + ray_job() + ray_cluster() + ray_head() +
      pod_group({.name = "labelled", .pods = 2, .gpus = 1, .queue = "team"}) +
      lone_pods({.name = "member",
                 .pods = 2,
                 .gpus = 1,
                 .annotations = "scheduling.k8s.io/group-name: grouped"}) +
      lone_pods({.name = "stateful",
                 .spec = "schedulerName: muster, "
                         "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"}) +
      R"(---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 9}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: grouped, uid: grouped}, spec: {minMember: 2}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, status: {phase: Bound}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, annotations: {pv.kubernetes.io/bind-completed: 'yes'}}
spec: {volumeName: disk}
status: {phase: Bound}
)");
}

// The engine's workloads by name, without the ids, which depend on the order of arrival.
std::map<std::string, std::string> describe_workloads(const CacheFixture& fixture) {
  std::map<std::string, std::string> all;
  for (const auto& [key, entry] : fixture.cache.workloads()) {
    const Workload* workload = fixture.engine.workload(entry.id);
    if (!workload) continue;
    std::vector<std::string> members;
    workload->root.for_each_member([&](const Member& member) {
      const cache::PodRecord* record = fixture.cache.pod(member.pod);
      members.push_back(record ? record->pod.metadata.name : "placeholder");
    });
    std::ranges::sort(members);
    all[key.name] =
        fmt::format("members: {}; waiting: {}; priority: {}; queue: {}; admitted: {}; blocker: {}",
                    fmt::join(members, " "), entry.waiting_pods, workload->priority,
                    workload->queue_binding->queue, workload->queue_binding->admission.has_value(),
                    workload->blocker ? workload->blocker->message : "none");
  }
  return all;
}

// Flushes after some of the objects, so that the cache also sees every kind of incomplete state.
void for_each_shuffled(CacheFixture& fixture, std::mt19937& random, const auto& change) {
  std::vector<dialects::Object> objects = mixed_cluster();
  std::ranges::shuffle(objects, random);
  for (const dialects::Object& object : objects) {
    change(object);
    if (random() % 2 == 0) fixture.flush();
  }
  fixture.flush();
}

TEST_F(CacheTest, AnyOrderOfArrivalGivesTheSameWorkloads) {
  for (const dialects::Object& object : mixed_cluster()) cache.set(object);
  flush();
  const auto expected = describe_workloads(*this);
  ASSERT_THAT(expected, ElementsAre(Key("admitted"), Key("grouped"), Key("labelled"), Key("ray"),
                                    Key("stateful-0"), Key("suspended")));

  for (int seed = 0; seed < kShuffles; ++seed) {
    std::mt19937 random(seed);
    CacheFixture other;
    for_each_shuffled(other, random, [&](const auto& object) { other.cache.set(object); });
    EXPECT_EQ(describe_workloads(other), expected) << "seed " << seed;
    EXPECT_EQ(other.cache.waiting_pods(), cache.waiting_pods()) << "seed " << seed;
  }
}

TEST_F(CacheTest, DeletingEveryObjectInAnyOrderFreesEverything) {
  for (int seed = 0; seed < kShuffles; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    std::mt19937 random(seed);
    for_each_shuffled(*this, random, [&](const auto& object) { cache.set(object); });
    std::vector<WorkloadId> ids;
    for (const auto& [key, known] : cache.workloads()) ids.push_back(known.id);
    ASSERT_FALSE(ids.empty());

    for_each_shuffled(*this, random, [&](const auto& object) { cache.remove(object); });
    EXPECT_EQ(cache.workloads().size(), 0);
    EXPECT_THAT(cache.workloads_by_queue(), IsEmpty());
    EXPECT_THAT(cache.pods_under(cache::WorkloadKey::of("default", "ray-x7", "RayCluster.ray.io")),
                IsEmpty());
    EXPECT_EQ(cache.pod("default/admitted-0"), nullptr);
    EXPECT_EQ(cache.waiting_pods(), 0);
    EXPECT_EQ(cache.next_deadline(), kNever);
    for (const WorkloadId id : ids) EXPECT_EQ(engine.workload(id), nullptr);
  }
}

}  // namespace
}  // namespace muster::test
