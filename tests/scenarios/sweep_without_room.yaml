# The healthy pods of a sweep run on, though a lost one has no room or cannot end.
racks: {b0-r0: 6}
objects:
- *gpu_flavor
- *queue_a
- *lq_a
- {<<: *job, metadata: {name: a}, spec: {<<: [*a_pair, *ignores_disruptions], backoffLimitPerIndex: 1}}
- {<<: *job, metadata: {name: b, labels: *in_a, annotations: {muster.dev/submit-at: 1s}}, spec: {<<: *two_nodes, completions: 9}}
- {<<: *job, metadata: {name: c, annotations: {muster.dev/submit-at: 2s}}, spec: {<<: *a_pair, backoffLimitPerIndex: 1}}
- {<<: *dead_node, metadata: {<<: *n0, annotations: *after_1m}}
- {<<: *dead_node, metadata: {<<: *n2, annotations: *after_1m}}
- {<<: *dead_node, metadata: {name: b0-r0-n4, labels: *in_r0, annotations: *after_1m}}
expect:
  a:
    state: Running
    nodes: [b0-r0-n1]
    evictions: 1
    reason: >-
      needs 1 node; the cluster has none (3 are not ready, 3 are full); waits for the pod a-0 to end, and its node
      b0-r0-n0 is not ready; once that node is shut down, run: kubectl taint node b0-r0-n0
      node.kubernetes.io/out-of-service=nodeshutdown:NoExecute
  b: {state: Running, nodes: [b0-r0-n3], evictions: 1}
  c: {state: Running, nodes: [b0-r0-n5], evictions: 1}
