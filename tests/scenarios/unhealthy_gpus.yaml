# A pod that has more GPUs than are healthy moves. A node offers none while its plugin restarts.
racks: {b0-r0: 4}
objects:
- {<<: *job, metadata: {name: train}, spec: *a_pair}
- {<<: *node, metadata: {<<: *n0, annotations: *after_1m}, status: {allocatable: {<<: *room, nvidia.com/gpu: 7}}}
- {<<: *node, metadata: {<<: *n1, annotations: *after_10m}, status: {allocatable: {<<: *room, nvidia.com/gpu: 0}}}
expect:
  train: {state: Running, evictions: 1, nodes: [b0-r0-n2, b0-r0-n1]}
