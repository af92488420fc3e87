# The others run on while a node boots, though that takes longer than the gang's timeout.
settings: {<<: *autoscale, gangTimeout: 1m}
racks: {b0-r0: 2}
objects:
- *pool
- {<<: *job, metadata: {name: train}, spec: *a_pair}
- {<<: *dead_node, metadata: {<<: *n1, annotations: *after_10m}}
expect:
  train: {state: Running, evictions: 1, started: 13m30s}
scaling: [10m30s ScaleUp 1 pool]
