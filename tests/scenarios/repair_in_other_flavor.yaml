# A queued gang that cannot be mended moves at once: to another flavor, or to a smaller size.
racks: {b0-r0: 2, b0-r1: 2, b1-r0: 3}
objects:
- {<<: *flavor, metadata: {name: one}, spec: {nodeLabels: {example.com/block: b0, example.com/rack: r0}}}
- {<<: *flavor, metadata: {name: two}, spec: {nodeLabels: {example.com/block: b0, example.com/rack: r1}}}
- {<<: *flavor, metadata: {name: gpu}, spec: {nodeLabels: {example.com/block: b1}}}
- <<: *cq
  metadata: {name: b}
  spec:
    namespaceSelector: {}
    resourceGroups: [{<<: *covers, flavors: [{name: one, resources: *gpus_32}, {name: two, resources: *gpus_32}]}]
- *queue_a
- *lq_a
- *lq_b
- {<<: *job, metadata: {name: fixed, labels: *in_b}, spec: *two_nodes}
- <<: *job
  metadata: {name: partial, labels: *in_a, annotations: {kueue.x-k8s.io/job-min-parallelism: '2'}}
  spec: {<<: [*three, *one_node]}
- {<<: *dead_node, metadata: {<<: *n1, annotations: *after_10m}}
- {<<: *dead_node, metadata: {name: b1-r0-n1, labels: {example.com/block: b1, example.com/rack: r0}, annotations: *after_10m}}
expect:
  fixed: {state: Running, started: 10m30s, nodes: [b0-r1-n0, b0-r1-n1]}
  partial: {state: Running, started: 11m, size: 2}
