# When most nodes are not ready at once, it is Kubernetes that decides what becomes of their pods.
racks: {b0-r0: 4}
objects:
- {<<: *job, metadata: {name: train}, spec: {<<: [*three, *a_node]}}
- {<<: *dead_node, metadata: {<<: *n0, annotations: *after_1m}}
- {<<: *dead_node, metadata: {<<: *n1, annotations: *after_1m}}
- {<<: *dead_node, metadata: {<<: *n2, annotations: *after_1m}}
- {<<: *node, metadata: {<<: *n0, annotations: &back {muster.dev/submit-at: 4m}}}
- {<<: *node, metadata: {<<: *n1, annotations: *back}}
- {<<: *node, metadata: {<<: *n2, annotations: *back}}
expect:
  train: {state: Running, evictions: 0, started: 0}
