# The first pod starts alone, and quota and room are held for the others, whose indexes count from 1.
racks: {b0-r0: 4}
objects:
- *gpu_flavor
- *queue_a
- *lq_a
- <<: *pod
  metadata:
    name: first
    labels: {<<: &fast {<<: *in_a, kueue.x-k8s.io/pod-group-name: fast}, kueue.x-k8s.io/pod-group-pod-index: '1'}
    annotations: &terms
      kueue.x-k8s.io/pod-group-total-count: '3'
      kueue.x-k8s.io/pod-group-fast-admission: 'true'
      kueue.x-k8s.io/pod-index-offset: '1'
  spec: *whole
- {<<: *job, metadata: {name: rival, labels: *in_a, annotations: *after_1m}, spec: *two_nodes}
- <<: *pod
  metadata: {name: third, labels: {<<: *fast, kueue.x-k8s.io/pod-group-pod-index: '3'}, annotations: {<<: [*terms, *after_10m]}}
  spec: *whole
- <<: *pod
  metadata: {name: second, labels: {<<: *fast, kueue.x-k8s.io/pod-group-pod-index: '2'}, annotations: {<<: [*terms, *after_1h]}}
  spec: *whole
earlier:
  5m:
    fast: {state: Running, nodes: [b0-r0-n0]}
  30m:
    fast: {state: Running, nodes: [b0-r0-n0, b0-r0-n2]}
expect:
  fast: {started: 0s, evictions: 0, nodes: [b0-r0-n0, b0-r0-n1, b0-r0-n2]}
  rival: {state: Pending}
