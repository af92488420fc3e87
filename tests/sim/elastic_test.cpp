// Random Ray clusters grow, shrink and lose nodes, in racks and queues that preempt each other.
#include <map>
#include <random>
#include <set>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "sim/simulation.h"
#include "support/manifests.h"
#include "tools/sandbox/temporary_folder.h"

namespace muster::test {
namespace {

using namespace std::chrono_literals;

constexpr int kRacks = 3;
constexpr int kNodesPerRack = 4;
constexpr int kMinutesOfChange = 60;

struct RayCluster {
  std::string name;
  std::string queue;
  int priority = 0;
  int hosts = 1;
  int minimum = 1;
  int replicas = 1;
  bool is_in_rack = false;

  std::string manifest(int minute) const {
    return fmt::format(R"(---
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: {}
  labels: {{kueue.x-k8s.io/queue-name: {}, kueue.x-k8s.io/priority-class: p{}}}
  annotations: {{muster.dev/submit-at: {}m}}
spec:
  enableInTreeAutoscaling: true
  headGroupSpec: {{template: {{spec: {{schedulerName: muster, containers: [{{name: main}}]}}}}}}
  workerGroupSpecs:
  - groupName: gpu
    numOfHosts: {}
    minReplicas: {}
    replicas: {}
    template:
      metadata: {{annotations: {{{}}}}}
      spec: {{schedulerName: muster, containers: [{{name: main, resources: {{limits: {{nvidia.com/gpu: 8}}}}}}]}}
)",
                       name, queue, priority, minute, hosts, minimum, replicas,
                       is_in_rack ? kRequireRack : "");
  }
};

// Ray's autoscaler asks for cores and memory.
std::string preempting_queue(const std::string& name, int gpus) {
  return absl::StrReplaceAll(
      gpu_queue(name, gpus,
                "cohortName: all, preemption: {withinClusterQueue: LowerPriority, "
                "reclaimWithinCohort: Any}"),
      {{"coveredResources: [", "coveredResources: [cpu, memory, "},
       {"gpu, resources: [",
        "gpu, resources: [{name: cpu, nominalQuota: 99}, {name: memory, nominalQuota: 1Ti}, "}});
}

class RandomRayScenario {
 public:
  explicit RandomRayScenario(int seed) : random_(seed) {
    for (int index = 0; index < kRacks; ++index)
      text_ += rack(fmt::format("b0-r{}", index), kNodesPerRack);
    for (const char* name : {"a", "b"}) text_ += preempting_queue(name, 8 * (2 + below(5)));
    for (int priority = 0; priority < 2; ++priority) {
      text_ += fmt::format(
          "---\n{{apiVersion: kueue.x-k8s.io/v1beta2, kind: WorkloadPriorityClass, "
          "metadata: {{name: p{0}}}, value: {0}}}\n",
          priority);
    }
    for (int count = 2 + below(4); count > 0; --count) add_cluster(fmt::format("ray{}", count));
    for (int count = below(4); count > 0; --count) {
      text_ += fmt::format(
          "---\n{{apiVersion: v1, kind: Node, metadata: {{name: b0-r{0}-n{1}, annotations: "
          "{{muster.dev/submit-at: {2}m, muster.dev/delete-at: {2}m}}}}}}\n",
          below(kRacks), below(kNodesPerRack), 1 + below(kMinutesOfChange));
    }
  }

  sim::Report play(Duration until) const {
    const sandbox::TemporaryFolder folder;
    const Settings settings;
    return sim::simulate(sim::read_scenario({folder.write("story.yaml", text_)}, settings),
                         settings, until);
  }

  std::map<std::string, RayCluster> clusters;

 private:
  int below(int limit) { return static_cast<int>(random_() % limit); }

  void add_cluster(const std::string& name) {
    RayCluster& one = clusters[name] = {.name = name,
                                        .queue = below(2) == 0 ? "a" : "b",
                                        .priority = below(2),
                                        .hosts = 1 + below(2),
                                        .minimum = 1 + below(2),
                                        .is_in_rack = below(2) == 0};
    for (int minute = below(20); minute < kMinutesOfChange; minute += 1 + below(30)) {
      one.replicas = one.minimum + below(4);
      text_ += one.manifest(minute);
    }
  }

  std::mt19937 random_;
  std::string text_ =
      topology() +
      "\n---\n{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: gpu}}\n";
};

void check_shape(const sim::Report::Workload& row, const RayCluster& asked) {
  SCOPED_TRACE(row.name);
  int workers = 0;
  std::set<std::string> racks;
  for (const auto& pod : row.pods) {
    if (pod.pod_set != "gpu") continue;
    ++workers;
    racks.insert(pod.node.substr(0, pod.node.rfind('-')));
  }
  EXPECT_EQ(workers % asked.hosts, 0);
  EXPECT_LE(workers, asked.replicas * asked.hosts);
  EXPECT_TRUE(row.pods.empty() || workers >= asked.minimum * asked.hosts) << workers;
  EXPECT_TRUE(!asked.is_in_rack || racks.size() <= 1);
}

TEST(ElasticWork, ComesToRestInWholeStepsAtOrAboveItsMinimum) {
  int grown = 0;
  int evictions = 0;
  for (int seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    const RandomRayScenario scenario(seed);
    const sim::Report settled = scenario.play(48h);
    const sim::Report later = scenario.play(96h);
    ASSERT_EQ(settled.workloads.size(), scenario.clusters.size());
    for (size_t index = 0; index < later.workloads.size(); ++index) {
      const sim::Report::Workload& row = later.workloads[index];
      const RayCluster& asked = scenario.clusters.at(row.name);
      check_shape(row, asked);
      EXPECT_EQ(row.evictions, settled.workloads[index].evictions);
      grown += static_cast<int>(std::ssize(row.pods) > 1 + asked.minimum * asked.hosts);
      evictions += row.evictions;
    }
  }
  EXPECT_GT(grown, 50);
  EXPECT_GT(evictions, 50);
}

}  // namespace
}  // namespace muster::test
