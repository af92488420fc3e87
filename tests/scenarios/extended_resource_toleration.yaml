# With the admission plugin, a pod that asks for GPUs tolerates their taint, and no other pod does.
settings: {extendedResourceToleration: true}
objects:
- <<: *node
  metadata: {name: tainted}
  spec: {taints: [{key: nvidia.com/gpu, value: present, effect: NoSchedule}]}
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: any}}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: team}
  spec:
    namespaceSelector: {}
    resourceGroups:
    - coveredResources: [nvidia.com/gpu]
      flavors: [{name: any, resources: [{name: nvidia.com/gpu, nominalQuota: 8}]}]
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: team}, spec: {clusterQueue: team}}
- <<: *job
  metadata: {name: queued, labels: {kueue.x-k8s.io/queue-name: team}}
  spec: {template: {spec: *half}}
- {<<: *pod, metadata: {name: bare}, spec: *half}
- {<<: *pod, metadata: {name: no-gpu}, spec: *small}
expect:
  queued: {state: Running}
  bare: {state: Running}
  no-gpu: {state: Pending}
