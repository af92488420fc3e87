# Deleting a LocalQueue evicts nothing, not even the pods above a gang's minimum.
racks: {b0-r0: 1}
objects:
- *gpu_flavor
- *queue_a
- {<<: *lq_a, metadata: {name: a, annotations: {muster.dev/delete-at: 1m}}}
- {<<: *pod_group, metadata: {name: g, labels: *in_a}, spec: {schedulingPolicy: {gang: {minCount: 1}}}}
- &member {<<: *pod, metadata: {name: a}, spec: {<<: *half, schedulingGroup: {podGroupName: g}}}
- {<<: *member, metadata: {name: b}}
expect:
  g: {state: Running, size: 2, evictions: 0}
