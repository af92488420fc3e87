# Each scenario is read as the continuation of this file, so it may use these anchors. It has:
#
#   racks:    the number of 8-GPU nodes in each rack, under the sandbox's Topology
#   objects:  further manifests
#   settings: the configuration file
#   expect:   fields of the report by workload, and `nodes` for its pods' nodes in order of rank
#   earlier:  the same, by the time at which the simulation is stopped
#   live:     set if it is also played on a real control plane, which checks nodes and reasons
anchors:
- &pod {apiVersion: v1, kind: Pod}
- &job {apiVersion: batch/v1, kind: Job}
- &node
  apiVersion: v1
  kind: Node
  status:
    capacity: &room {cpu: 96, memory: 1Ti, pods: 110, nvidia.com/gpu: 8}
    allocatable: *room
- &main {name: main, image: none}
- &small {schedulerName: muster, restartPolicy: Never, containers: [*main]}
- &half {<<: *small, containers: [{<<: *main, resources: {limits: {nvidia.com/gpu: 4}}}]}
- &whole {<<: *small, containers: [{<<: *main, resources: {limits: {nvidia.com/gpu: 8}}}]}
- &foreign {schedulerName: default-scheduler}
- &two {completionMode: Indexed, completions: 2, parallelism: 2}
- &three {completionMode: Indexed, completions: 3, parallelism: 3}
- &four {completionMode: Indexed, completions: 4, parallelism: 4}
- &in_rack {kueue.x-k8s.io/podset-required-topology: example.com/rack}
- &in_block {kueue.x-k8s.io/podset-required-topology: example.com/block}
- &by_host {topologyKey: kubernetes.io/hostname}
- &by_rack {topologyKey: example.com/rack}
- &kueue {apiVersion: kueue.x-k8s.io/v1beta2}
- &flavor {<<: *kueue, kind: ResourceFlavor}
- &gpu_flavor
  {<<: *flavor, metadata: {name: gpu}, spec: {nodeLabels: {example.com/block: b0}, topologyName: network}}
- &cq {<<: *kueue, kind: ClusterQueue}
- &lq {<<: *kueue, kind: LocalQueue}
- &lq_a {<<: *lq, metadata: {name: a}, spec: {clusterQueue: a}}
- &lq_b {<<: *lq, metadata: {name: b}, spec: {clusterQueue: b}}
- &in_a {kueue.x-k8s.io/queue-name: a}
- &in_b {kueue.x-k8s.io/queue-name: b}
- &covers {coveredResources: [nvidia.com/gpu]}
- &gpus_8 [{name: nvidia.com/gpu, nominalQuota: 8}]
- &quota_8 {namespaceSelector: {}, resourceGroups: [{<<: *covers, flavors: [{name: gpu, resources: *gpus_8}]}]}
- &gpus_32 [{name: nvidia.com/gpu, nominalQuota: 32}]
- &quota_32 {namespaceSelector: {}, resourceGroups: [{<<: *covers, flavors: [{name: gpu, resources: *gpus_32}]}]}
- &queue_a {<<: *cq, metadata: {name: a}, spec: *quota_32}
- &preempts {preemption: {withinClusterQueue: LowerPriority, reclaimWithinCohort: Any}}
- &high_class {<<: *kueue, kind: WorkloadPriorityClass, metadata: {name: high}, value: 10}
- &high {kueue.x-k8s.io/priority-class: high}
- &one_node {suspend: true, template: {spec: *whole}}
- &two_nodes {<<: [*two, *one_node]}
