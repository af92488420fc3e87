# A replica's pause outlasts its pods, so the work behind it gets the nodes.
racks: {b0-r0: 2}
objects:
- *gpu_flavor
- *queue_a
- *lq_a
- apiVersion: leaderworkerset.x-k8s.io/v1
  kind: LeaderWorkerSet
  metadata: {name: serve, labels: *in_a}
  spec:
    leaderWorkerTemplate:
      size: 2
      workerTemplate: {metadata: {annotations: {muster.dev/cannot-start: ImagePullBackOff}}, spec: *whole}
- {<<: *job, metadata: {name: next, labels: *in_a, annotations: *after_1m}, spec: *two_nodes}
expect:
  next: {state: Running, started: 5m}
