# Each scenario is read as the continuation of this file, so it may use these anchors. It has:
#
#   racks:    the number of 8-GPU nodes in each rack, under the sandbox's Topology
#   objects:  further manifests
#   settings: the configuration file
#   expect:   fields of the report by workload, `nodes` for its pods' nodes in order of rank,
#             `size` for their number, and `devices` for all that they have
#   earlier:  the same, by the time at which the simulation is stopped
#   scaling:  every event of a node group, as "TIME TYPE NODES GROUP"
#   summary:  fields of the report's summary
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
- &a_node {template: {spec: *whole}}
- &a_pair {<<: [*two, *a_node]}
- &jobset {apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet}
- &pytorch {apiVersion: kubeflow.org/v1, kind: PyTorchJob}
- &ray {apiVersion: ray.io/v1, kind: RayCluster}
- &pod_group {apiVersion: scheduling.k8s.io/v1beta1, kind: PodGroup}
- &one_rack {schedulingConstraints: {topology: [{key: example.com/rack}]}}
- &urgent_class {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: urgent}, value: 100}
- &volcano_queue {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue}
- &volcano_group {apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup}
- &volcano_job {apiVersion: batch.volcano.sh/v1alpha1, kind: Job}
- &bare {containers: [{<<: *main, resources: {limits: {nvidia.com/gpu: 8}}}]}
- &task {name: work, replicas: 1, template: {spec: *bare}}
- &yunikorn_configs {apiVersion: v1, kind: ConfigMap, metadata: {name: yunikorn-configs, namespace: yunikorn}}
- &by_volcano {<<: *whole, schedulerName: volcano}
- &by_yunikorn {<<: *whole, schedulerName: yunikorn}
- &brake {apiVersion: v1, kind: ConfigMap, metadata: &of_brake {name: muster-brake, namespace: kube-system}}
- &dra {apiVersion: resource.k8s.io/v1}
- &slice {<<: *dra, kind: ResourceSlice}
- &device_claim {<<: *dra, kind: ResourceClaim}
- &claim_template {<<: *dra, kind: ResourceClaimTemplate}
- &gpu_class
  <<: *dra
  kind: DeviceClass
  metadata: {name: gpu}
  spec: {selectors: [{cel: {expression: device.driver == "gpu.example.com"}}]}
- &by_driver {driver: gpu.example.com}
- &one_slice {generation: 1, resourceSliceCount: 1}
- &two_devices [{name: gpu-0}, {name: gpu-1}]
- &any_gpu {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}
- &two_gpus {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu, count: 2}}]}}
- &policy {apiVersion: telemetry.intel.com/v1alpha1, kind: TASPolicy}
- &too_hot {rules: [{metricname: temp, operator: GreaterThan, target: 80}]}
- &coolest {rules: [{metricname: temp, operator: LessThan}]}
- &watched {labels: {telemetry-policy: health}}
- &watched_node {template: {metadata: *watched, spec: *whole}}
- &autoscale {autoscaling: {enable: true}}
- &node_group {apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, spec: {replicas: 0}}
- &machines
  cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: '0'
  cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: '10'
  capacity.cluster-autoscaler.kubernetes.io/cpu: '96'
  capacity.cluster-autoscaler.kubernetes.io/memory: 1Ti
  capacity.cluster-autoscaler.kubernetes.io/gpu-type: nvidia.com/gpu
  capacity.cluster-autoscaler.kubernetes.io/gpu-count: '8'
  muster.dev/boot-time: 3m
- &pool {<<: *node_group, metadata: {name: pool, annotations: *machines}}
- &for_an_hour {muster.dev/runs-for: 1h}
- &in_r0 {example.com/block: b0, example.com/rack: r0}
- &n0 {name: b0-r0-n0, labels: *in_r0}
- &n1 {name: b0-r0-n1, labels: *in_r0}
- &n2 {name: b0-r0-n2, labels: *in_r0}
- &after_1m {muster.dev/submit-at: 1m}
- &after_10m {muster.dev/submit-at: 10m}
- &after_1h {muster.dev/submit-at: 1h}
- &dead_node {<<: *node, status: {allocatable: *room, conditions: [{type: Ready, status: Unknown}]}}
- &ignores_disruptions
  {podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}}
- &grows {kueue.x-k8s.io/elastic-job: "true"}
- &head {template: {spec: *small}}
- &autoscaled {enableInTreeAutoscaling: true, headGroupSpec: *head}
- &leader_worker_set {apiVersion: leaderworkerset.x-k8s.io/v1, kind: LeaderWorkerSet}
- &pod_gang {apiVersion: scheduler.grove.io/v1alpha1, kind: PodGang}
