# A node that is back within the timeout costs a gang only that time.
racks: {b0-r0: 3}
settings: {nodeFailureTimeout: 2m}
objects:
- {<<: *job, metadata: {name: train, annotations: *for_an_hour}, spec: *a_pair}
- {<<: *dead_node, metadata: {<<: *n1, annotations: *after_1m}}
- {<<: *node, metadata: {<<: *n1, annotations: {muster.dev/submit-at: 2m}}}
expect:
  train: {state: Finished, evictions: 0, finished: 1h1m}
