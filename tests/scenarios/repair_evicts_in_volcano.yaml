racks: {b0-r0: 3}
settings: {schedulerNames: [volcano]}
objects:
- {<<: *volcano_queue, metadata: {name: owner}, spec: {deserved: {nvidia.com/gpu: 24}}}
- {<<: *volcano_job, metadata: {name: train}, spec: {queue: owner, tasks: [{<<: *task, replicas: 2}]}}
- {<<: *volcano_job, metadata: {name: borrower, annotations: *after_1m}, spec: {tasks: [*task]}}
- {<<: *node, metadata: {<<: *n1, annotations: {muster.dev/submit-at: 10m, muster.dev/delete-at: 10m}}}
expect:
  train: {state: Running, evictions: 1, started: 630, nodes: [b0-r0-n0, b0-r0-n2]}
  borrower: {state: Pending, evictions: 1}
