# Of six nodes that are little used, only those whose pods may move and have a place are drained.
settings: *autoscale
objects:
- {<<: *node_group, metadata: {name: pool, annotations: *machines}, spec: {replicas: 6}}
- <<: *node_group
  metadata: {name: floor, annotations: {<<: *machines, cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: '1', capacity.cluster-autoscaler.kubernetes.io/taints: 'idle:NoSchedule'}}
  spec: {replicas: 3}
- <<: *pod
  metadata: {name: busy-gpus, annotations: &free {cluster-autoscaler.kubernetes.io/safe-to-evict: 'true'}}
  spec: {<<: *whole, nodeName: pool-0}
- <<: *pod
  metadata: {name: pinned, annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'}}
  spec: {<<: &one_gpu {<<: *small, containers: [{<<: *main, resources: {limits: {nvidia.com/gpu: 1}}}]}, nodeName: pool-1}
- {<<: *pod, metadata: {name: ownerless}, spec: {<<: *one_gpu, nodeName: pool-2}}
- {<<: *pod, metadata: {name: guarded, annotations: *free, labels: {app: guarded}}, spec: {<<: *one_gpu, nodeName: pool-3}}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: guarded}
  spec: {minAvailable: 1, selector: {matchLabels: {app: guarded}}}
- {<<: *pod, metadata: {name: loose-a, annotations: *free}, spec: {<<: *one_gpu, nodeName: pool-4}}
- {<<: *pod, metadata: {name: loose-b, annotations: *free}, spec: {<<: *one_gpu, nodeName: pool-5}}
expect:
  busy-gpus: {nodes: [pool-0], state: Running}
  pinned: {nodes: [pool-1], state: Running}
  ownerless: {nodes: [pool-2], state: Running}
  guarded: {nodes: [pool-3], state: Running}
scaling: [10m15s ScaleDown 2 floor, 10m46s ScaleDown 2 pool]
