#include "support/manifests.h"

#include <fmt/format.h>

namespace muster::test {
namespace {

std::string pod_spec(const Work& work) {
  return fmt::format(
      "{{restartPolicy: Never, containers: [{{name: main, image: none, "
      "resources: {{limits: {{nvidia.com/gpu: {}}}}}}}], {}}}",
      work.gpus, work.spec);
}

std::string queue_label(const Work& work) {
  return work.queue.empty() ? "" : "kueue.x-k8s.io/queue-name: " + work.queue + ", ";
}

std::string pods(const Work& work, std::string_view labels, std::string_view annotations) {
  std::string text;
  for (int index = 0; index < work.pods; ++index) {
    text += fmt::format(R"(---
apiVersion: v1
kind: Pod
metadata: {{name: {0}-{1}, labels: {{app: {0}, {2}}}, annotations: {{{3}{4}}}}}
spec: {5}
)",
                        work.name, index, queue_label(work) + std::string(labels), annotations,
                        work.annotations, pod_spec(work));
  }
  return text;
}

}  // namespace

std::string topology() {
  return R"(---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Topology
metadata: {name: network}
spec:
  levels:
  - nodeLabel: example.com/block
  - nodeLabel: example.com/rack
  - nodeLabel: kubernetes.io/hostname
)";
}

std::string rack(std::string_view name, int nodes) {
  const size_t dash = name.find('-');
  std::string text;
  for (int index = 0; index < nodes; ++index) {
    text += fmt::format(R"(---
apiVersion: v1
kind: Node
metadata:
  name: &name {}-n{}
  labels: {{example.com/block: {}, example.com/rack: {}, kubernetes.io/hostname: *name}}
status:
  capacity: &room {{cpu: 96, memory: 1Ti, pods: 110, nvidia.com/gpu: 8}}
  allocatable: *room
)",
                        name, index, name.substr(0, dash), name.substr(dash + 1));
  }
  return text;
}

std::string gpu_queue(const std::string& name, int gpus, std::string_view spec) {
  return fmt::format(R"(---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {{name: {0}}}
spec: {{
  namespaceSelector: {{}},
  resourceGroups: [{{
    coveredResources: [nvidia.com/gpu],
    flavors: [{{name: gpu, resources: [{{name: nvidia.com/gpu, nominalQuota: {1}}}]}}]}}],
  {2}}}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {{name: {0}}}
spec: {{clusterQueue: {0}}}
)",
                     name, gpus, spec);
}

std::string dispatch_check(std::string_view clusters) {
  return fmt::format(R"(---
apiVersion: kueue.x-k8s.io/v1beta2
kind: MultiKueueConfig
metadata: {{name: fleet}}
spec: {{clusters: [{}]}}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: AdmissionCheck
metadata: {{name: fleet}}
spec: {{controllerName: kueue.x-k8s.io/multikueue, parameters: {{name: fleet}}}}
)",
                     clusters);
}

std::string worker_cluster(std::string_view name, std::string_view metadata) {
  return fmt::format(R"(---
apiVersion: kueue.x-k8s.io/v1beta2
kind: MultiKueueCluster
metadata: {{name: {0}, {1}}}
spec: {{clusterSource: {{kubeConfig: {{location: {0}}}}}}}
)",
                     name, metadata);
}

std::string node_group(const Machines& group) {
  return fmt::format(R"(---
apiVersion: cluster.x-k8s.io/v1beta2
kind: {4}
metadata:
  name: {0}
  annotations: {{
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: '0',
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: '{1}',
    capacity.cluster-autoscaler.kubernetes.io/cpu: '96',
    capacity.cluster-autoscaler.kubernetes.io/memory: 1Ti,
    capacity.cluster-autoscaler.kubernetes.io/gpu-type: nvidia.com/gpu,
    capacity.cluster-autoscaler.kubernetes.io/gpu-count: '8',
    capacity.cluster-autoscaler.kubernetes.io/labels: 'pool=gpu,example.com/block=cloud,example.com/rack={0}',
    {2}}}
spec: {{replicas: {3}}}
)",
                     group.name, group.most, group.annotations, group.replicas, group.kind);
}

std::string indexed_job(const Work& work) {
  return fmt::format(R"(---
apiVersion: batch/v1
kind: Job
metadata: {{name: {0}, labels: {{{5}}}, annotations: {{muster.dev/submit-at: {4}, {6}}}}}
spec:
  completionMode: Indexed
  completions: {1}
  parallelism: {1}
  template:
    metadata: {{labels: {{app: {0}}}, annotations: {{{2}}}}}
    spec: {3}
)",
                     work.name, work.pods, work.annotations, pod_spec(work),
                     format_duration(work.submitted),
                     queue_label(work) + std::string(work.own_labels), work.own_annotations);
}

std::string lone_pods(const Work& work) { return pods(work, "", ""); }

std::string pod_group(const Work& work) {
  return pods(work, "kueue.x-k8s.io/pod-group-name: " + work.name,
              fmt::format("kueue.x-k8s.io/pod-group-total-count: '{}', ", work.pods));
}

}  // namespace muster::test
