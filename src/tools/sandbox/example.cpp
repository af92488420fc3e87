#include "tools/sandbox/example.h"

#include <array>

#include <fmt/format.h>

#include "formats/value.h"
#include "tools/sandbox/gpu_cluster.h"

namespace muster::sandbox {
namespace {

constexpr std::array<std::string_view, 3> kTeams = {"language", "vision", "speech"};
constexpr std::string_view kNewcomer = "robotics";
constexpr std::array<std::string_view, 3> kRoles = {"research", "product", "nightly"};
constexpr std::array<std::string_view, 4> kTasks = {"finetune", "evaluate", "ablation", "sweep"};

constexpr std::string_view kTeamQueue = R"(namespaceSelector: {{}}, cohortName: {},
  preemption: {{reclaimWithinCohort: Any, withinClusterQueue: LowerPriority}},
  resourceGroups: [{{coveredResources: [nvidia.com/gpu],
    flavors: [{{name: gpu, resources: [{{name: nvidia.com/gpu, nominalQuota: {}}}]}}]}}])";

constexpr std::string_view kExampleJob = R"(
metadata:
  name: {name}
  labels: {{kueue.x-k8s.io/queue-name: {team}, muster.dev/user: {team}-{user}}}
  annotations: {{muster.dev/runs-for: {seconds}s, muster.dev/expected-runtime: {seconds}s}}
spec:
  completionMode: Indexed
  completions: {pods}
  parallelism: {pods}
  ttlSecondsAfterFinished: 120
  template:
    metadata:
      annotations: {{kueue.x-k8s.io/podset-required-topology: {level}}}
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 3
      containers: [{{name: main, image: example.com/train:1, resources: {{limits: {{nvidia.com/gpu: {gpus}}}}}}}]
)";

}  // namespace

Example::Example(http::ApiServer server, const dialects::GpuCluster& cluster)
    : client_(std::move(server)), cluster_(cluster) {
  const auto& [blocks, racks, nodes, gpus, cpus] = cluster;
  const int all = blocks * racks * nodes * gpus;
  // The teams' quotas leave some nodes free, so that there is a suggestion to show for the gang
  // that waits.
  for (const std::string_view team : kTeams)
    create_queue(client_, team,
                 fmt::format(kTeamQueue, "lab", team == kTeams[0] ? all * 7 / 16 : all / 8));
  create_queue(client_, kNewcomer, fmt::format(kTeamQueue, "trials", all));
  submit({"pretrain", kTeams[0], kRoles[0], nodes, gpus, dialects::kRackLabel, 3600});
  submit({"scale-up", kNewcomer, kRoles[0], nodes + 1, gpus, dialects::kRackLabel, 3600});
  for (int job = 0; job < 8; ++job) submit_short_job();
}

void Example::tick() {
  if (++ticks_ % 6 != 0) return;
  formats::JsonParser parser;
  const std::string queues =
      client_.require({.path = "/apis/kueue.x-k8s.io/v1beta2/clusterqueues"});
  int64_t waiting = 0;
  for (const formats::Value& queue : parser.parse(queues)["items"].items())
    waiting += queue["status"]["pendingWorkloads"].integer().value_or(0);
  if (waiting < 6) submit_short_job();
}

void Example::submit_short_job() {
  const auto pick = [&](const auto& choices) { return choices[random_() % choices.size()]; };
  const int pods = std::min(pick(std::array{1, 1, 1, 2, 2, 3}), cluster_.nodes_per_rack);
  submit({fmt::format("{}-{}", pick(kTasks), ++jobs_), pick(kTeams), pick(kRoles), pods,
          std::max(1, cluster_.gpus_per_node / (pods > 1 ? 1 : 2)),
          pick(std::array{dialects::kRackLabel, dialects::kBlockLabel}),
          pick(std::array{30, 45, 60, 90, 150})});
}

void Example::submit(const Job& job) {
  using namespace fmt::literals;
  client_.require({"POST", "/apis/batch/v1/namespaces/default/jobs",
                   fmt::format(kExampleJob, "name"_a = job.name, "team"_a = job.team,
                               "user"_a = job.user, "pods"_a = job.pods, "gpus"_a = job.gpus,
                               "level"_a = job.level, "seconds"_a = job.seconds),
                   "application/yaml"});
}

}  // namespace muster::sandbox
