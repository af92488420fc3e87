#include "faults/manifests.h"

#include <fmt/format.h>

#include "faults/device_manifests.h"
#include "faults/yaml.h"

namespace muster::faults {
namespace {

constexpr std::string_view kKueue = "kueue.x-k8s.io/v1beta2";

std::string kueue_queue(const FaultScenario& scenario, const Team& team) {
  const std::string limits =
      only_if(team.borrows.has_value(),
              fmt::format("borrowingLimit: {}, ", team.borrows.value_or(0))) +
      only_if(team.lends.has_value(), fmt::format("lendingLimit: {}", team.lends.value_or(0)));
  const std::string policy =
      only_if(scenario.is_one_cohort, team.is_nested ? "cohortName: some, " : "cohortName: all, ") +
      only_if(team.is_strict, "queueingStrategy: StrictFIFO, ") +
      only_if(team.preempts,
              "preemption: {withinClusterQueue: LowerPriority, reclaimWithinCohort: Any}");
  std::string covered = "nvidia.com/gpu";
  std::string ample;
  for (size_t index = 0; scenario.family == Family::Devices && index < kVgpuResources.size();
       ++index) {
    covered += fmt::format(", {}", kVgpuResources[index]);
    ample += fmt::format(", {{name: {}, nominalQuota: 10M}}", kVgpuResources[index]);
  }
  std::string flavors;
  for (size_t flavor = 0; flavor < scenario.flavors; ++flavor) {
    flavors += fmt::format(
        "{{name: f{}, resources: [{{name: nvidia.com/gpu, nominalQuota: {}, {}}}{}]}}, ", flavor,
        team.nominal[flavor], limits, ample);
  }
  return document(kKueue, "ClusterQueue", team.name,
                  fmt::format("spec: {{namespaceSelector: {{}}, resourceGroups: [{{"
                              "coveredResources: [{}], flavors: [{}]}}], {}}}",
                              covered, flavors, policy)) +
         document(kKueue, "LocalQueue", team.name, "spec: {clusterQueue: " + team.name + '}');
}

std::string queues_of(const FaultScenario& scenario) {
  std::string text;
  std::string leaves;
  for (const Team& team : scenario.teams) {
    const std::string most = fmt::format("{{nvidia.com/gpu: {}}}", team.nominal[0]);
    if (scenario.system == FaultScenario::System::Kueue) text += kueue_queue(scenario, team);
    if (scenario.system == FaultScenario::System::Volcano) {
      text += document("scheduling.volcano.sh/v1beta1", "Queue", team.name,
                       "spec: {capability: " + most + '}');
    }
    leaves += fmt::format("{{name: {}, resources: {{max: {}}}}}, ", team.name, most);
  }
  if (scenario.system != FaultScenario::System::YuniKorn) return text;
  return document("v1", "ConfigMap", "yunikorn-configs",
                  "data: {queues.yaml: 'partitions: [{name: default, queues: [{name: root, "
                  "submitacl: \"*\", queues: [" +
                      leaves + "]}]}]'}");
}

std::string drivers_of(const FaultScenario& scenario) {
  if (scenario.machines[0].devices == 0) return {};
  std::string text = document(kDra, "DeviceClass", "nic", "spec: {}");
  for (const int count : {1, 2}) {
    text += document(kDra, "ResourceClaimTemplate", fmt::format("nics-{}", count),
                     fmt::format("spec: {{spec: {{devices: {{requests: [{{name: nic, exactly: "
                                 "{{deviceClassName: nic, count: {}}}}}]}}}}}}",
                                 count));
  }
  for (const Machine& machine : scenario.machines) {
    std::string devices;
    for (int index = 0; index < machine.devices; ++index)
      devices += fmt::format("{{name: nic-{}}}, ", index);
    text +=
        document(kDra, "ResourceSlice", machine.name,
                 fmt::format("spec: {{driver: nic.example.com, nodeName: {0}, pool: {{name: {0}, "
                             "generation: 1, resourceSliceCount: 1}}, devices: [{1}]}}",
                             machine.name, devices));
  }
  return text;
}

class TaskWriter {
 public:
  TaskWriter(const FaultScenario& scenario, size_t index, Time now, const std::string& node)
      : scenario_(scenario), task_(scenario.tasks[index]), index_(index), now_(now), node_(node) {}

  std::string text() const {
    const int count = task_.pods_at(now_);
    const int least = task_.least_needed();
    const std::string indexed = fmt::format(
        "completionMode: Indexed, completions: {0}, parallelism: {0}, {1}", count, mould());
    switch (task_.kind) {
      case Task::Kind::Foreign:
      case Task::Kind::Pod:
        return pods("", "", "");
      case Task::Kind::Group:
        return pods("kueue.x-k8s.io/pod-group-name: " + task_.name,
                    fmt::format("kueue.x-k8s.io/pod-group-total-count: '{}'", count), "");
      case Task::Kind::PodGroup:
        return owner("scheduling.k8s.io/v1beta1", "PodGroup",
                     fmt::format("schedulingPolicy: {{gang: {{minCount: {}}}}}, {}", least,
                                 priority())) +
               pods("", "", "schedulingGroup: {podGroupName: " + task_.name + '}');
      case Task::Kind::LooseJob:
        return owner("batch/v1", "Job",
                     fmt::format("completions: {0}, parallelism: {0}, {1}", count, mould()) +
                         failure_policy());
      case Task::Kind::IndexedJob:
        return owner("batch/v1", "Job", indexed + failure_policy());
      case Task::Kind::PyTorchJob:
        return owner(
            "kubeflow.org/v1", "PyTorchJob",
            fmt::format("pytorchReplicaSpecs: {{Worker: {{replicas: {}, {}}}}}", count, mould()) +
                only_if(task_.minimum.has_value(),
                        fmt::format(", elasticPolicy: {{minReplicas: {}}}", least)));
      case Task::Kind::RayCluster:
        return owner(
            "ray.io/v1", "RayCluster",
            fmt::format("enableInTreeAutoscaling: true, workerGroupSpecs: [{{groupName: all, "
                        "replicas: {}, minReplicas: {}, numOfHosts: {}, {}}}]",
                        count / task_.step, least / task_.step, task_.step, mould()));
      case Task::Kind::JobSet:
        return owner("jobset.x-k8s.io/v1alpha2", "JobSet",
                     "replicatedJobs: [{name: all, template: {spec: {" + indexed + "}}}]");
      case Task::Kind::Deployment:
        return owner("apps/v1", "Deployment", fmt::format("replicas: {}, {}", count, mould()));
      case Task::Kind::VolcanoJob:
        return owner(
            "batch.volcano.sh/v1alpha1", "Job",
            fmt::format(
                "queue: {}, minAvailable: {}, tasks: [{{name: all, replicas: {}, {}{}}}], {}",
                team(), least, count, partitions(count), mould(), priority()));
    }
    return {};
  }

 private:
  bool is_in(FaultScenario::System system) const {
    return task_.team && scenario_.system == system;
  }
  std::string team() const { return task_.team ? scenario_.teams[*task_.team].name : ""; }
  std::string priority() const {
    return fmt::format("priorityClassName: {}{}, ", task_.never_preempts ? "never" : "p",
                       task_.priority);
  }
  std::string queue_label() const {
    return only_if(is_in(FaultScenario::System::Kueue),
                   "kueue.x-k8s.io/queue-name: " + team() + ", ") +
           only_if(task_.misstates_limit, "kueue.x-k8s.io/max-exec-time-seconds: 2h, ");
  }
  std::string failure_policy() const {
    return only_if(task_.has_failure_policy,
                   ", podFailurePolicy: {rules: [{action: Ignore, onPodConditions: "
                   "[{type: DisruptionTarget}]}]}");
  }
  std::string partitions(int pods) const {
    return only_if(task_.step > 1,
                   fmt::format("partitionPolicy: {{totalPartitions: {}, partitionSize: {}}}, ",
                               pods / task_.step, task_.step));
  }
  std::string protection() const {
    return only_if(task_.is_protected, is_in(FaultScenario::System::YuniKorn)
                                           ? "yunikorn.apache.org/allow-preemption: 'false', "
                                           : "volcano.sh/preemptable: 'false', ");
  }

  std::string owner(std::string_view version, std::string_view kind,
                    const std::string& spec) const {
    const auto generation = 1 + std::ranges::count_if(task_.resizes, [&](const auto& resize) {
                              return resize.first <= now_;
                            });
    return document(
        version, kind, task_.name, "spec: {" + spec + '}',
        fmt::format("generation: {}, labels: {{{}}}, annotations: {{{}}}", generation,
                    queue_label(),
                    only_if(task_.minimum && kind == "Job", "kueue.x-k8s.io/elastic-job: 'true'")));
  }

  std::string pods(const std::string& labels, const std::string& annotations,
                   const std::string& more) const {
    std::string text;
    for (int pod = 0; pod < task_.pods; ++pod) {
      text += document("v1", "Pod", fmt::format("{}-{}", task_.name, pod), spec(more),
                       metadata(queue_label() + labels, annotations));
    }
    return text;
  }

  std::string mould() const {
    return "template: {metadata: {" + metadata("", "") + "}, " + spec("") + '}';
  }

  std::string metadata(const std::string& labels, const std::string& annotations) const {
    return fmt::format(
        "labels: {{{}: '{}', {}{}{}}}, annotations: {{{}{}}}", kTaskLabel, index_,
        only_if(task_.shuns_heat, "telemetry-policy: cool, "),
        only_if(is_in(FaultScenario::System::YuniKorn),
                fmt::format("applicationId: a{}, queue: root.{}, ", index_, team())),
        labels, only_if(task_.in_one_rack, "kueue.x-k8s.io/podset-required-topology: rack, "),
        protection() + device_annotations_of(task_) +
            only_if(task_.exits_cleanly, "muster.dev/exit-code-on-stop: '0', ") + annotations);
  }

  std::string spec(const std::string& more) const {
    const auto seconds =
        std::chrono::ceil<std::chrono::seconds>(task_.runs_for.value_or(Duration()));
    std::string_view scheduler = is_in(FaultScenario::System::YuniKorn) ? "yunikorn" : "muster";
    if (!node_.empty()) scheduler = "default-scheduler";
    return fmt::format(
               "spec: {{schedulerName: {}, containers: [{{name: main, {}resources: "
               "{{{}}}}}], ",
               scheduler, only_if(task_.uses_port, "ports: [{containerPort: 80, hostPort: 80}], "),
               resources_of(task_)) +
           claims_of(scenario_, task_) + priority() +
           only_if(!node_.empty(), "nodeName: " + node_ + ", ") +
           only_if(task_.on_spot, "nodeSelector: {spot: 'true'}, ") +
           only_if(task_.tolerates, "tolerations: [{key: special, operator: Exists}], ") +
           only_if(task_.states_limit,
                   fmt::format("activeDeadlineSeconds: {}, ", seconds.count() + 1)) +
           only_if(
               task_.devices > 0,
               fmt::format("resourceClaims: [{{name: nic, resourceClaimTemplateName: nics-{}}}], ",
                           task_.devices)) +
           only_if(
               task_.one_per_node,
               fmt::format(
                   "affinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: "
                   "[{{topologyKey: kubernetes.io/hostname, labelSelector: {{matchLabels: {{{}: "
                   "'{}'}}}}}}]}}}}, ",
                   kTaskLabel, index_)) +
           more + '}';
  }

  const FaultScenario& scenario_;
  const Task& task_;
  size_t index_;
  Time now_;
  const std::string& node_;
};

}  // namespace

std::string setting_of(const FaultScenario& scenario) {
  std::string text =
      document(kKueue, "Topology", "network",
               "spec: {levels: [{nodeLabel: rack}, {nodeLabel: kubernetes.io/hostname}]}") +
      document(kKueue, "Cohort", "some", "spec: {parentName: all}") +
      document("telemetry.intel.com/v1alpha1", "TASPolicy", "cool",
               "spec: {strategies: {dontschedule: {rules: [{metricname: heat, operator: "
               "GreaterThan, target: 80}]}}}",
               "annotations: {muster.dev/unknown: fail}");
  for (const int value : {0, 1, 2}) {
    text += document("scheduling.k8s.io/v1", "PriorityClass", fmt::format("p{}", value),
                     fmt::format("value: {}", value));
    text += document("scheduling.k8s.io/v1", "PriorityClass", fmt::format("never{}", value),
                     fmt::format("value: {}, preemptionPolicy: Never", value));
  }
  for (size_t flavor = 0; flavor < scenario.flavors; ++flavor) {
    text +=
        document(kKueue, "ResourceFlavor", fmt::format("f{}", flavor),
                 fmt::format("spec: {{nodeLabels: {{pool: f{}}}, topologyName: network}}", flavor));
  }
  return text + queues_of(scenario) + drivers_of(scenario) + device_setting_of(scenario);
}

std::string manifest_of(const Machine& machine, Machine::State state) {
  using enum Machine::State;
  std::string_view readiness = state == Unready ? "False" : "True";
  if (state == Unreachable) readiness = "Unknown";
  return document(
      "v1", "Node", machine.name,
      fmt::format("spec: {{unschedulable: {}, taints: [{}]}}, status: {{allocatable: {{cpu: 96, "
                  "memory: 1Ti, pods: 110, "
                  "{}}}, conditions: [{{type: Ready, status: '{}'}}, {}]}}",
                  state == Cordoned,
                  only_if(machine.is_tainted, "{key: special, effect: NoSchedule}"),
                  allocatable_of(machine), readiness,
                  only_if(state == Faulty, "{type: GpuMemWatch, status: 'True'}")),
      fmt::format("labels: {{pool: f{}, rack: r{}, kubernetes.io/hostname: {}, spot: '{}'}}, "
                  "annotations: {{muster.dev/metrics: '{{{}}}', {}}}",
                  machine.flavor, machine.rack, machine.name, machine.is_spot,
                  only_if(state != Unmeasured, state == Hot ? R"("heat": 90)" : R"("heat": 50)"),
                  register_of(machine)));
}

std::string manifest_of(const FaultScenario& scenario, size_t task, Time now,
                        const std::string& node) {
  return TaskWriter(scenario, task, now, node).text();
}

}  // namespace muster::faults
