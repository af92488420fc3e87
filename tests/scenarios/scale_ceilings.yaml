settings: {autoscaling: {enable: true, maxNodes: 6, maxGpus: 40}}
racks: {b0-r0: 1}
objects:
- *pool
- <<: *node_group
  metadata: {name: broken, annotations: {<<: *machines, capacity.cluster-autoscaler.kubernetes.io/cpu: many}}
- {<<: *job, metadata: {name: a}, spec: {<<: [*four, *a_node]}}
- {<<: *job, metadata: {name: b}, spec: *a_pair}
- {<<: *job, metadata: {name: c}, spec: *a_node}
expect:
  a: {started: 3m}
  b: {state: Pending}
  c: {state: Running}
scaling: [0s ScaleUp 4 pool]
