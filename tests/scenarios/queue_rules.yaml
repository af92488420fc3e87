live: true
settings:
  manageJobsWithoutQueueName: true
  resources:
    excludeResourcePrefixes: [memory]
    transformations: [{input: cpu, strategy: Replace, outputs: {nvidia.com/gpu: 0.5}}]
racks: {b0-r0: 4}
objects:
- *gpu_flavor
- {<<: *cq, metadata: {name: a}, spec: *quota_8}
- {<<: *lq, metadata: {name: default}, spec: {clusterQueue: a}}
- <<: *pod
  metadata: {name: a-cores}
  spec: {<<: *small, containers: [{<<: *main, resources: {requests: {cpu: 12, memory: 1Gi}}}]}
- {<<: *pod, metadata: {name: b-unlabelled}, spec: *half}
- {apiVersion: v1, kind: Namespace, metadata: {name: capped}}
- {<<: *cq, metadata: {name: b}, spec: *quota_32}
- {<<: *lq, metadata: {name: b, namespace: capped}, spec: {clusterQueue: b}}
- {<<: *pod, metadata: {name: queueless, namespace: capped}, spec: *small}
- {apiVersion: v1, kind: ResourceQuota, metadata: {name: gpus, namespace: capped}, spec: {hard: {requests.nvidia.com/gpu: 12}}}
- {<<: *job, metadata: {name: over-cap, namespace: capped, labels: *in_b}, spec: *two_nodes}
expect:
  a-cores: {nodes: [b0-r0-n0]}
  b-unlabelled: {reason: "in the flavor gpu, needs 4 of nvidia.com/gpu, and the queue a has 2 left"}
  queueless: {reason: "needs a queue, which the label kueue.x-k8s.io/queue-name names"}
  over-cap: {reason: "needs 16 of requests.nvidia.com/gpu, and the ResourceQuota capped/gpus has 12 left"}
