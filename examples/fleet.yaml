# A manager and two workers, for the simulator. East is preferred, and has half of one rack.
#   muster simulate --dispatch -f examples/fleet.yaml -f examples/fleet-job.yaml
- &kueue {apiVersion: kueue.x-k8s.io/v1beta2, kind: MultiKueueConfig, metadata: {name: fleet}, spec: {clusters: [east, west]}}
- {<<: *kueue, kind: MultiKueueCluster, metadata: {name: east}, spec: {clusterSource: {kubeConfig: {location: east}}}}
- {<<: *kueue, kind: MultiKueueCluster, metadata: {name: west}, spec: {clusterSource: {kubeConfig: {location: west}}}}
- <<: *kueue
  kind: AdmissionCheck
  spec:
    controllerName: kueue.x-k8s.io/multikueue
    parameters: {apiGroup: kueue.x-k8s.io, kind: MultiKueueConfig, name: fleet}
- {<<: *kueue, kind: ResourceFlavor, metadata: {name: gpu}, spec: {}}
- &local_queue {<<: *kueue, kind: LocalQueue, spec: {clusterQueue: fleet}}
- <<: *kueue
  kind: ClusterQueue
  spec:
    <<: &quota
      namespaceSelector: {}
      resourceGroups:
      - coveredResources: [nvidia.com/gpu]
        flavors: [{name: gpu, resources: [{name: nvidia.com/gpu, nominalQuota: 48}]}]
    admissionChecksStrategy: {admissionChecks: [{name: fleet}]}

# The workers.
- <<: *kueue
  kind: Topology
  metadata: {name: network, annotations: &in_both {muster.dev/in-clusters: "east, west"}}
  spec: {levels: [{nodeLabel: example.com/rack}, {nodeLabel: kubernetes.io/hostname}]}
- <<: *kueue
  kind: ResourceFlavor
  metadata: {name: gpu, annotations: *in_both}
  spec: {nodeLabels: {pool: gpu}, topologyName: network}
- {<<: *kueue, kind: ClusterQueue, metadata: {name: fleet, annotations: *in_both}, spec: *quota}
- {<<: *local_queue, metadata: {name: fleet, annotations: *in_both}}
- &node
  apiVersion: v1
  kind: Node
  metadata: {name: n0, labels: &rack {pool: gpu, example.com/rack: r0}, annotations: *in_both}
  status: {allocatable: {cpu: 96, memory: 1Ti, nvidia.com/gpu: 8}}
- {<<: *node, metadata: {name: n1, labels: *rack, annotations: *in_both}}
- {<<: *node, metadata: {name: n2, labels: *rack, annotations: &in_west {muster.dev/in-clusters: west}}}
- {<<: *node, metadata: {name: n3, labels: *rack, annotations: *in_west}}
