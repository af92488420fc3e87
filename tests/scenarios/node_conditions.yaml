# Work leaves a node with a fault or with planned maintenance. A monitor that is blind is no fault.
racks: {b0-r0: 7}
objects:
- {<<: *job, metadata: {name: train}, spec: {<<: [*four, *a_node]}}
- <<: *node
  metadata: {<<: *n0, annotations: *after_1m}
  status: {allocatable: *room, conditions: [{type: GpuMemWatch, status: 'True'}]}
- <<: *node
  metadata: {<<: *n1, annotations: *after_10m}
  status: {allocatable: *room, conditions: [{type: MaintenancePlanned, status: 'True'}]}
- <<: *node
  metadata: {<<: *n2, annotations: *after_1m}
  status:
    allocatable: *room
    conditions:
    - {type: GpuDcgmConnectivityFailure, status: 'True', reason: GpuDcgmConnectivityFailureIsNotHealthy}
    - {type: SysLogsXIDError, status: 'False'}
- {<<: *pod, metadata: {name: first, annotations: *after_1h}, spec: *whole}
- {<<: *pod, metadata: {name: last-resort, annotations: *after_1h}, spec: *whole}
- {<<: *pod, metadata: {name: no-room, annotations: *after_1h}, spec: *whole}
expect:
  train: {state: Running, evictions: 2, nodes: [b0-r0-n4, b0-r0-n5, b0-r0-n2, b0-r0-n3]}
  first: {nodes: [b0-r0-n6]}
  last-resort: {nodes: [b0-r0-n1]}
  no-room:
    reason: >-
      needs 1 node; the cluster has none (6 are full, 1 is ruled out by the condition GpuMemWatch)
