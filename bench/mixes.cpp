// Ordinary mixes of work, each simulated on two clusters of which one is ten times the other. The
// cost of a pod should be the same on both, and no scheduling cycle should be long.
#include <algorithm>
#include <array>
#include <random>

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "sim/simulation.h"
#include "support/manifests.h"
#include "tools/sandbox/temporary_folder.h"

namespace muster::test {
namespace {

using namespace std::chrono_literals;

constexpr int kNodesPerRack = 16;
constexpr int kRacksPerBlock = 32;

// Writes the manifests of a mix.
class Mix {
 public:
  explicit Mix(int nodes) : nodes(nodes) {}

  int between(int least, int most) { return std::uniform_int_distribution(least, most)(random_); }

  static std::string node_name(int node) {
    const int rack = node / kNodesPerRack;
    return fmt::format("b{}-r{}-n{}", rack / kRacksPerBlock, rack, node % kNodesPerRack);
  }

  void add_nodes() {
    for (int first = 0; first < nodes; first += kNodesPerRack) {
      const int index = first / kNodesPerRack;
      text += rack(fmt::format("b{}-r{}", index / kRacksPerBlock, index),
                   std::min(kNodesPerRack, nodes - first));
    }
  }

  // They divide the cluster's GPUs, and lend them to each other.
  void add_queues(int count, std::string_view spec = {}) {
    for (int queue = 0; queue < count; ++queue) {
      text += gpu_queue(fmt::format("q{}", queue), 8 * nodes / count,
                        fmt::format("cohortName: all, {}", spec));
    }
    queues_ = count;
  }

  struct Jobs {
    int count;
    Duration arrive_within;
    bool have_limits = false;
    int priorities = 0;
  };

  // Of 1 to 64 GPUs, for half an hour to four hours. The first queues get most of them.
  void add(const Jobs& jobs) {
    for (int priority = 0; priority < jobs.priorities; ++priority) {
      text += fmt::format(
          "---\n{{apiVersion: kueue.x-k8s.io/v1beta2, kind: WorkloadPriorityClass, "
          "metadata: {{name: p{0}}}, value: {0}}}\n",
          priority);
    }
    for (int job = 0; job < jobs.count; ++job) {
      const int gpus = std::array{1, 2, 4, 8, 8, 16, 32, 64}[between(0, 7)];
      const int seconds = between(1800, 14'400);
      std::string labels;
      if (jobs.have_limits)
        labels += fmt::format("kueue.x-k8s.io/max-exec-time-seconds: '{}', ",
                              seconds * between(1, 3) + 60);
      if (jobs.priorities > 0)
        labels +=
            fmt::format("kueue.x-k8s.io/priority-class: p{}", between(1, jobs.priorities) - 1);
      const double draw = std::uniform_real_distribution()(random_);
      text += indexed_job(
          {.name = fmt::format("j{}", job),
           .pods = (gpus + 7) / 8,
           .gpus = std::min(gpus, 8),
           .annotations = gpus > 8 ? kRequireRack : "",
           .submitted =
               std::chrono::floor<std::chrono::seconds>(jobs.arrive_within * job / jobs.count),
           .queue = queues_ == 0 ? "" : fmt::format("q{}", static_cast<int>(draw * draw * queues_)),
           .own_annotations = fmt::format("muster.dev/runs-for: {}s", seconds),
           .own_labels = labels});
    }
  }

  // Ten replicas on ten nodes, spread over the blocks.
  void add_deployment(int number, int gpus, Duration at, std::string_view spec) {
    text += fmt::format(R"(---
apiVersion: apps/v1
kind: Deployment
metadata: {{name: s{0}, annotations: {{muster.dev/submit-at: {2}}}}}
spec:
  replicas: 10
  selector: &own {{matchLabels: {{app: s{0}}}}}
  template:
    metadata: {{labels: {{app: s{0}}}}}
    spec: {{
      schedulerName: muster, {3},
      containers: [{{name: main, resources: {{limits: {{nvidia.com/gpu: {1}}}}}}}],
      affinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [
        {{labelSelector: *own, topologyKey: kubernetes.io/hostname}}]}}}}}}
)",
                        number, gpus, format_duration(at), spec);
  }

  const int nodes;
  std::string text = topology() + R"(---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: gpu}
spec: {topologyName: network}
)";
  Settings settings;
  std::optional<Duration> until;

 private:
  std::mt19937 random_{1};
  int queues_ = 0;
};

void plain(Mix& mix) {
  mix.add_nodes();
  mix.add({2 * mix.nodes, 20h});
}

void busy_queues(Mix& mix) {
  mix.settings.fair_sharing = true;
  mix.add_nodes();
  mix.add_queues(mix.nodes / 2,
                 "preemption: {withinClusterQueue: LowerPriority, reclaimWithinCohort: Any}");
  mix.add({.count = 2 * mix.nodes, .arrive_within = 2h, .have_limits = true, .priorities = 3});
}

void backlog(Mix& mix) {
  mix.add_nodes();
  mix.add_queues(10);
  mix.add({.count = 10 * mix.nodes, .arrive_within = 0s, .have_limits = true});
}

void serving(Mix& mix) {
  mix.add_nodes();
  for (int service = 0; service < mix.nodes / 5; ++service) {
    mix.add_deployment(service, 1, 0s,
                       "topologySpreadConstraints: [{labelSelector: *own, maxSkew: 2, "
                       "topologyKey: example.com/block, whenUnsatisfiable: DoNotSchedule}]");
  }
}

void serving_preempts(Mix& mix) {
  mix.until = 10min;
  mix.add_nodes();
  mix.text +=
      "---\n{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: serving}, "
      "value: 10}\n";
  for (int job = 0; job < 8 * mix.nodes; ++job)
    mix.text += indexed_job({.name = fmt::format("j{}", job), .gpus = 1});
  for (int service = 0; service < mix.nodes / 25; ++service)
    mix.add_deployment(service, 2, 1min + service * 1s, "priorityClassName: serving");
}

std::string ray_template(int gpus, int cpus) {
  return fmt::format(
      "{{metadata: {{annotations: {{kueue.x-k8s.io/podset-preferred-topology: "
      "example.com/rack}}}}, "
      "spec: {{schedulerName: muster, containers: [{{name: ray, resources: {{limits: "
      "{{nvidia.com/gpu: {}, cpu: {}}}}}}}]}}}}",
      gpus, cpus);
}

// Twice as many Ray clusters as fit, each of four unlike roles.
void rays(Mix& mix) {
  mix.settings.charging.ignores_uncovered = true;
  mix.add_nodes();
  mix.add_queues(1);
  for (int ray = 0; ray < mix.nodes / 4; ++ray) {
    mix.text += fmt::format(R"(---
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: ray{}
  labels: {{kueue.x-k8s.io/queue-name: q0}}
  annotations: {{muster.dev/runs-for: {}m}}
spec:
  headGroupSpec: {{template: {}}}
  workerGroupSpecs:
)",
                            ray, mix.between(30, 120), ray_template(0, 8));
    const auto add_role = [&](std::string_view name, int replicas, int gpus, int cpus) {
      mix.text += fmt::format("  - {{groupName: {}, replicas: {}, template: {}}}\n", name, replicas,
                              ray_template(gpus, cpus));
    };
    add_role("train", mix.between(2, 10), 8, 64);
    add_role("serve", mix.between(4, 24), 1, 8);
    add_role("load", mix.between(2, 16), 0, 16);
  }
}

void local_volumes(Mix& mix) {
  mix.add_nodes();
  mix.text += R"(---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: local},
 provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}
)";
  for (int disk = 0; disk < 2 * mix.nodes; ++disk) {
    mix.text += fmt::format(R"(---
apiVersion: v1
kind: PersistentVolume
metadata: {{name: disk{}}}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: local
  capacity: {{storage: 2Ti}}
  local: {{path: /disk}}
  nodeAffinity: {{required: {{nodeSelectorTerms: [{{matchExpressions: [
    {{key: kubernetes.io/hostname, operator: In, values: [{}]}}]}}]}}}}
status: {{phase: Available}}
)",
                            disk, Mix::node_name(disk / 2));
  }
  for (int pod = 0; pod < mix.nodes; ++pod) {
    mix.text += fmt::format(R"(---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {{name: c{}}}
spec: {{accessModes: [ReadWriteOnce], storageClassName: local, resources: {{requests: {{storage: 1Ti}}}}}}
)",
                            pod);
    mix.text += lone_pods({.name = fmt::format("p{}", pod),
                           .gpus = 4,
                           .spec = fmt::format("schedulerName: muster, volumes: [{{name: disk, "
                                               "persistentVolumeClaim: {{claimName: c{}}}}}]",
                                               pod)});
  }
}

// No node at first, and a node group for each rack.
void scaling(Mix& mix) {
  mix.settings.autoscaling.is_on = true;
  for (int group = 0; group < mix.nodes / kNodesPerRack; ++group)
    mix.text += node_group({fmt::format("r{}", group), kNodesPerRack, "muster.dev/boot-time: 3m"});
  mix.add_queues(10);
  mix.add({mix.nodes, 1h});
}

// Eight pods for each node, pinned to it as a DaemonSet's are.
void daemons(Mix& mix) {
  mix.add_nodes();
  for (int node = 0; node < mix.nodes; ++node) {
    mix.text += lone_pods(
        {.name = fmt::format("agent{}", node),
         .pods = 8,
         .gpus = 0,
         .spec = fmt::format("schedulerName: muster, affinity: {{nodeAffinity: "
                             "{{requiredDuringSchedulingIgnoredDuringExecution: "
                             "{{nodeSelectorTerms: [{{matchFields: "
                             "[{{key: metadata.name, operator: In, values: [{}]}}]}}]}}}}}}",
                             Mix::node_name(node))});
  }
}

// Jobs of one pod that all differ in CPU and memory.
void shapes(Mix& mix) {
  mix.add_nodes();
  for (int job = 0; job < 4 * mix.nodes; ++job) {
    const std::string overhead = fmt::format("cpu: {}m, ", mix.between(1000, 24'000));
    mix.text += indexed_job(
        {.name = fmt::format("j{}", job),
         .gpus = 1 << std::max(0, mix.between(-1, 3)),
         .spec = fmt::format("schedulerName: muster, overhead: {{{}memory: {}Gi}}", overhead,
                             mix.between(1, 200)),
         .submitted = job * 900 / mix.nodes * 1s,
         .own_annotations = fmt::format("muster.dev/runs-for: {}m", mix.between(10, 120))});
  }
}

// Reading the manifests is not timed.
void simulate(benchmark::State& state, void (*write)(Mix&)) {
  using Milliseconds = std::chrono::duration<double, std::milli>;
  Mix mix(static_cast<int>(state.range(0)));
  write(mix);
  const sandbox::TemporaryFolder folder;
  const sim::Scenario scenario =
      sim::read_scenario({folder.write("mix.yaml", mix.text)}, mix.settings);
  std::vector<double> cycles;
  const auto timed = [&](absl::FunctionRef<void()> cycle) {
    const auto began = std::chrono::steady_clock::now();
    cycle();
    cycles.push_back(Milliseconds(std::chrono::steady_clock::now() - began).count());
  };
  while (state.KeepRunning()) {
    const sim::Report report =
        sim::simulate(scenario, mix.settings, mix.until, {.run_cycle = timed});
    const auto has_started = [](const sim::Report::Workload& one) {
      return one.started.has_value();
    };
    if (!mix.until && !std::ranges::all_of(report.workloads, has_started))
      state.SkipWithError("not every workload started");
    double pods = 0;
    for (const sim::Report::Workload& one : report.workloads)
      pods += static_cast<double>(one.pods.size());
    state.counters["per pod"] = {pods, benchmark::Counter::kIsRate | benchmark::Counter::kInvert};
  }
  std::ranges::sort(cycles);
  state.counters["cycle 99.9% ms"] = cycles[cycles.size() * 999 / 1000];
  state.counters["longest cycle ms"] = cycles.back();
}

void small_and_large(benchmark::internal::Benchmark* mix) {
  mix->ArgName("nodes")->Arg(500)->Arg(5000)->Iterations(1)->Unit(benchmark::kSecond);
}

BENCHMARK_CAPTURE(simulate, , plain)->Name("Mixes/plain")->Apply(small_and_large);
BENCHMARK_CAPTURE(simulate, , busy_queues)->Name("Mixes/busy-queues")->Apply(small_and_large);
BENCHMARK_CAPTURE(simulate, , backlog)->Name("Mixes/backlog")->Apply(small_and_large);
BENCHMARK_CAPTURE(simulate, , serving)->Name("Mixes/serving")->Apply(small_and_large);
BENCHMARK_CAPTURE(simulate, , serving_preempts)
    ->Name("Mixes/serving-preempts")
    ->Apply(small_and_large);
BENCHMARK_CAPTURE(simulate, , rays)->Name("Mixes/rays")->Apply(small_and_large);
BENCHMARK_CAPTURE(simulate, , local_volumes)->Name("Mixes/local-volumes")->Apply(small_and_large);
BENCHMARK_CAPTURE(simulate, , scaling)->Name("Mixes/scaling")->Apply(small_and_large);
BENCHMARK_CAPTURE(simulate, , daemons)->Name("Mixes/daemons")->Apply(small_and_large);
BENCHMARK_CAPTURE(simulate, , shapes)->Name("Mixes/shapes")->Apply(small_and_large);

}  // namespace
}  // namespace muster::test
