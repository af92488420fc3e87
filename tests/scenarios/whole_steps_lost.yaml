# A partition that loses a pod, and cannot be mended, goes at once.
racks: {b0-r0: 6}
settings: {schedulerNames: [volcano]}
objects:
- <<: *volcano_job
  metadata: {name: parts}
  spec:
    minAvailable: 2
    tasks: [{<<: *task, replicas: 24, partitionPolicy: {totalPartitions: 12, partitionSize: 2, minPartitions: 1}}]
- {<<: *node, metadata: {name: b0-r0-n5, annotations: {muster.dev/submit-at: 10m, muster.dev/delete-at: 10m}}}
earlier:
  11m:
    parts: {state: Running, size: 4}
expect:
  parts: {state: Running, started: 0s, size: 4}
