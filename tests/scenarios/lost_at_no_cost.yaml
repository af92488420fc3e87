# Only the pod on a bad node moves, whatever it tolerates and though its Job has no retries. Nor does
# a node that is deleted cost a Volcano Job one.
racks: {b0-r0: 7}
objects:
- <<: *job
  metadata: {name: a}
  spec: {<<: *two, backoffLimit: 0, template: {spec: {<<: *whole, tolerations: [{operator: Exists}]}}}
- <<: *volcano_job
  metadata: {name: b, annotations: {muster.dev/submit-at: 1s}}
  spec:
    schedulerName: muster
    maxRetry: 1
    policies: [{event: PodEvicted, action: RestartJob}]
    tasks: [{<<: *task, replicas: 2}]
- <<: *node
  metadata: {<<: *n1, annotations: *after_1m}
  status: {allocatable: *room, conditions: [{type: GpuMemWatch, status: 'True'}]}
- {<<: *node, metadata: {<<: *n2, annotations: {muster.dev/delete-at: 10m}}}
expect:
  a: {state: Running, nodes: [b0-r0-n0, b0-r0-n4], evictions: 1}
  b: {state: Running, size: 2}
