// From decoded objects to a plan: the cache and the engine together, on one thread.

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "cluster.h"
#include "scheduler/loop/scheduler.h"
#include "support/manifests.h"

namespace muster::test {
namespace {

// The work comes, is planned, and goes.
void plan(benchmark::State& state, const Objects& cluster, const Objects& work, int64_t pods) {
  loop::Scheduler scheduler({.settings = {.other_names = {"yunikorn"}}, .reports = false});
  const auto turn = [&] {
    scheduler.apply_changes({});
    scheduler.engine().decide({}, INT64_MAX);
  };
  for (const dialects::Object& object : cluster) scheduler.set(object);
  // The tree is laid out for the first decision after nodes come or go.
  scheduler.set(decode(lone_pods({.name = "first"}))[0]);
  turn();
  while (state.KeepRunning()) {
    for (const dialects::Object& object : work) scheduler.set(object);
    scheduler.apply_changes({});
    const auto assembled = std::chrono::steady_clock::now();
    scheduler.engine().decide({}, INT64_MAX);
    state.PauseTiming();
    state.counters["deciding ms"].flags = benchmark::Counter::kAvgIterations;
    state.counters["deciding ms"] +=
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - assembled)
            .count();
    const auto slots = std::ranges::count_if(scheduler.engine().ledger().slots(),
                                             [](auto& slot) { return slot.node != engine::kNone; });
    if (slots != pods + 1) state.SkipWithError("not all of it has a node");
    for (const dialects::Object& object : work) scheduler.remove(object);
    turn();
    state.ResumeTiming();
  }
}

void job_set(benchmark::State& state) {
  plan(state, cluster_of(20, gpu_queue("team", 160'000)), decode(R"(
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata: {name: large, labels: {kueue.x-k8s.io/queue-name: team}}
spec:
  suspend: true
  replicatedJobs:
  - name: workers
    replicas: 64
    template:
      spec:
        completions: 64
        parallelism: 64
        template:
          metadata:
            annotations: {kueue.x-k8s.io/podset-slice-required-topology: example.com/rack}
          spec:
            schedulerName: muster
            containers: [{name: main, resources: {limits: {nvidia.com/gpu: 8}}}]
)"),
       4096);
}

void one_gang(benchmark::State& state) {
  plan(state, cluster_of(5), decode(pod_group({.name = "gang", .pods = 2000, .gpus = 1})), 2000);
}

enum class Owner { PodGroup, Ray, Job };

std::string owner_manifest(Owner owner, int64_t minimum, int64_t pods) {
  constexpr std::string_view kTemplate =
      "template: {spec: {schedulerName: muster, containers: [{name: a, resources: {limits: "
      "{nvidia.com/gpu: 1}}}]}}";
  if (owner == Owner::PodGroup) {
    return fmt::format(
        "{{apiVersion: scheduling.x-k8s.io/v1alpha1, kind: PodGroup, metadata: {{name: gang, uid: "
        "u}}, spec: {{minMember: {}}}}}",
        minimum);
  }
  if (owner == Owner::Ray) {
    return fmt::format(
        "{{apiVersion: ray.io/v1, kind: RayCluster, metadata: {{name: gang, uid: u}}, spec: "
        "{{enableInTreeAutoscaling: true, workerGroupSpecs: [{{groupName: gpu, minReplicas: {}, "
        "replicas: {}, {}}}]}}}}",
        minimum, pods, kTemplate);
  }
  return fmt::format(
      "{{apiVersion: batch/v1, kind: Job, metadata: {{name: gang, uid: u, annotations: "
      "{{kueue.x-k8s.io/elastic-job: 'true'}}}}, spec: {{completionMode: Indexed, completions: "
      "{0}, parallelism: {0}, {1}}}}}",
      pods, kTemplate);
}

dialects::Pod member(Owner owner, int64_t index) {
  const std::map<Owner, std::string> ties = {
      {Owner::PodGroup, "labels: {scheduling.x-k8s.io/pod-group: gang}"},
      {Owner::Ray,
       "labels: {ray.io/node-type: worker, ray.io/group: gpu}, ownerReferences: [{apiVersion: "
       "ray.io/v1, kind: RayCluster, name: gang, uid: u, controller: true}]"},
      {Owner::Job,
       fmt::format("annotations: {{batch.kubernetes.io/job-completion-index: '{}'}}, "
                   "ownerReferences: [{{apiVersion: batch/v1, kind: Job, name: gang, uid: u, "
                   "controller: true}}]",
                   index)}};
  return std::get<dialects::Pod>(decode(fmt::format(
      "{{kind: Pod, metadata: {{name: gang-{0}, uid: p{0}, {1}}}, spec: {{schedulerName: muster, "
      "containers: [{{name: a, resources: {{limits: {{nvidia.com/gpu: 1}}}}}}]}}}}",
      index, ties.at(owner)))[0]);
}

// From the owner's edit to the pod's being seen bound. The argument is the size of the gang.
void one_more_pod(benchmark::State& state, Owner owner) {
  loop::Scheduler scheduler({.reports = false});
  const auto bind = [&](std::vector<dialects::Pod> pods) {
    for (const dialects::Pod& pod : pods) scheduler.set(pod);
    scheduler.apply_changes({});
    scheduler.engine().decide({}, INT64_MAX);
    for (dialects::Pod& pod : pods) {
      const std::string* node =
          scheduler.engine().begin_bind(scheduler.cache().pod(pod.metadata.key())->id);
      if (!node) return state.SkipWithError("a pod has no node");
      pod.spec.node = *node;
    }
    for (const dialects::Pod& pod : pods) scheduler.set(pod);
    scheduler.apply_changes({});
    scheduler.engine().decide({}, INT64_MAX);
  };
  const int64_t minimum = state.range(0);
  for (const dialects::Object& object :
       cluster_of(5, "---\n" + owner_manifest(owner, minimum, minimum)))
    scheduler.set(object);
  std::vector<dialects::Pod> first;
  first.reserve(minimum);
  for (int64_t index = 0; index < minimum; ++index) first.push_back(member(owner, index));
  bind(std::move(first));
  for (int64_t index = minimum; state.KeepRunning(); ++index) {
    state.PauseTiming();
    const dialects::Object larger = decode(owner_manifest(owner, minimum, index + 1))[0];
    const dialects::Pod pod = member(owner, index);
    state.ResumeTiming();
    if (owner != Owner::PodGroup) scheduler.set(larger);
    bind({pod});
  }
}

// The argument is the number of drivers that they belong to.
void executors(benchmark::State& state) {
  constexpr std::string_view kSpec =
      "{schedulerName: muster, containers: [{name: a, resources: {limits: {nvidia.com/gpu: 1}}}]}";
  const int64_t each = 2000 / state.range(0);
  std::string text;
  for (int driver = 0; driver < state.range(0); ++driver) {
    text += fmt::format(
        "---\n{{kind: Pod, spec: {}, metadata: {{name: d{}, annotations: "
        "{{muster.dev/followers: '{}'}}}}}}\n",
        kSpec, driver, each);
    for (int index = 0; index < each; ++index) {
      text += fmt::format(
          "---\n{{kind: Pod, spec: {0}, metadata: {{name: d{1}-exec-{2}, ownerReferences: "
          "[{{apiVersion: v1, kind: Pod, name: d{1}, controller: true}}]}}}}\n",
          kSpec, driver, index);
    }
  }
  plan(state, cluster_of(5), decode(text), 2000 + state.range(0));
}

// The argument is the number of parents that the queues are spread over.
void yunikorn_queues(benchmark::State& state) {
  constexpr int kQueues = 1000;
  const int64_t each = kQueues / state.range(0);
  std::string queues;
  for (int parent = 0; parent < state.range(0); ++parent) {
    queues += fmt::format("{{name: p{}, submitacl: '*', queues: [", parent);
    for (int leaf = 0; leaf < each; ++leaf)
      queues += fmt::format(
          "{{name: q{}, resources: {{guaranteed: {{vcore: 25}}, max: {{vcore: 100}}}}}}, ", leaf);
    queues += "]}, ";
  }
  std::string pods;
  for (int pod = 0; pod < 50'000; ++pod) {
    pods += fmt::format(
        "---\n{{kind: Pod, metadata: {{name: p{}, labels: {{applicationId: a{}, queue: "
        "root.p{}.q{}}}}}, spec: "
        "{{schedulerName: yunikorn, containers: [{{name: a, resources: {{requests: {{cpu: 1, "
        "memory: 1Gi}}}}}}]}}}}\n",
        pod, pod % kQueues, pod % kQueues / each, pod % each);
  }
  const std::string config = fmt::format(
      "---\n{{kind: ConfigMap, metadata: {{name: yunikorn-configs}}, data: {{queues.yaml: "
      "\"partitions: [{{name: default, queues: [{}]}}]\"}}}}",
      queues);
  plan(state, cluster_of(5, config), decode(pods), 50'000);
}

void claimed_devices(benchmark::State& state) {
  std::string devices;
  for (int index = 0; index < 8; ++index)
    devices += fmt::format(
        "{{name: gpu-{}, attributes: {{numa: {{int: {}}}}}, capacity: {{memory: {{value: "
        "80Gi}}}}}}, ",
        index, index / 4);
  std::string more = R"(---
{kind: DeviceClass, metadata: {name: gpu}}
---
kind: ResourceClaimTemplate
metadata: {name: eight}
spec:
  spec:
    devices:
      requests:
      - name: gpu
        exactly:
          deviceClassName: gpu
          count: 8
          selectors: [{cel: {expression: 'device.capacity["gpu"].memory.isGreaterThan(quantity("40Gi"))'}}]
)";
  for (const dialects::Object& object : cluster_of(5)) {
    if (!std::holds_alternative<dialects::NodeObject>(object)) continue;
    more += fmt::format(
        "---\n{{kind: ResourceSlice, metadata: {{name: {0}}}, spec: {{driver: gpu, nodeName: {0}, "
        "pool: {{name: {0}}}, devices: [{1}]}}}}\n",
        dialects::metadata_of(object).name, devices);
  }
  plan(state, cluster_of(5, more + gpu_queue("team", 8)),
       decode(
           indexed_job({.name = "gang",
                        .pods = 1024,
                        .gpus = 0,
                        .annotations = "kueue.x-k8s.io/podset-preferred-topology: example.com/rack",
                        .spec = "schedulerName: muster, resourceClaims: [{name: gpu, "
                                "resourceClaimTemplateName: eight}]",
                        .queue = "team"})),
       1024);
}

// The first round evaluates the selector on every device, and the later ones do not.
BENCHMARK(claimed_devices)
    ->Name("Kinds/GangOf1024With8Devices/first")
    ->Iterations(1)
    ->Unit(benchmark::kMillisecond);
BENCHMARK(claimed_devices)
    ->Name("Kinds/GangOf1024With8Devices/many")
    ->Iterations(200)
    ->Unit(benchmark::kMillisecond);
BENCHMARK(yunikorn_queues)
    ->Name("Kinds/50000PodsIn1000YuniKornQueues/parents")
    ->Arg(1)
    ->Arg(10)
    ->Unit(benchmark::kMillisecond);
void sizes_of_gang(benchmark::internal::Benchmark* one) {
  one->Arg(40)->Arg(4000)->Iterations(500)->Unit(benchmark::kMicrosecond);
}
BENCHMARK_CAPTURE(one_more_pod, group, Owner::PodGroup)
    ->Name("Kinds/OneMorePod/PodGroup")
    ->Apply(sizes_of_gang);
BENCHMARK_CAPTURE(one_more_pod, ray, Owner::Ray)
    ->Name("Kinds/OneMorePod/RayCluster")
    ->Apply(sizes_of_gang);
BENCHMARK_CAPTURE(one_more_pod, job, Owner::Job)
    ->Name("Kinds/OneMorePod/Job")
    ->Apply(sizes_of_gang);
BENCHMARK(job_set)->Name("Kinds/JobSetOf4096")->Unit(benchmark::kMillisecond);
BENCHMARK(one_gang)->Name("Kinds/GangOf2000")->Unit(benchmark::kMillisecond);
BENCHMARK(executors)
    ->Name("Kinds/2000Executors/drivers")
    ->Arg(1)
    ->Arg(20)
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace muster::test
