# Only what its queue and its namespace would let start is bought for, and before it has pods.
settings: *autoscale
objects:
- {<<: *node_group, metadata: {name: pool, annotations: {<<: *machines, capacity.cluster-autoscaler.kubernetes.io/labels: 'example.com/block=b0'}}}
- *gpu_flavor
- *queue_a
- *lq_a
- {<<: *job, metadata: {name: first, labels: *in_a}, spec: {<<: [*three, *one_node]}}
- {<<: *job, metadata: {name: second, labels: *in_a}, spec: *two_nodes}
- {apiVersion: v1, kind: ResourceQuota, metadata: {name: small, namespace: capped}, spec: {hard: {requests.nvidia.com/gpu: 8}}}
- {<<: *job, metadata: {name: capped, namespace: capped}, spec: *a_pair}
expect:
  first: {started: 3m, size: 3}
  second: {state: Pending}
  capped: {state: Pending}
scaling: [0s ScaleUp 3 pool]
