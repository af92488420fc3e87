# Serving and batch share one queue. Each replica of a LeaderWorkerSet is a gang.
racks: {b0-r0: 6}
objects:
- *gpu_flavor
- {<<: *cq, metadata: {name: a}, spec: {<<: [*quota_32, *preempts]}}
- *lq_a
- *high_class
- apiVersion: leaderworkerset.x-k8s.io/v1
  kind: LeaderWorkerSet
  metadata: {name: model, labels: *in_a}
  spec: {replicas: 2, startupPolicy: LeaderReady, leaderWorkerTemplate: {size: 3, workerTemplate: {spec: *whole}}}
- &web
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web, labels: *in_a, annotations: {muster.dev/submit-at: 1m}}
  spec: {<<: *a_node, replicas: 2}
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    name: store
    labels: {<<: [*in_a, *high]}
    annotations: {muster.dev/submit-at: 5m, muster.dev/delete-at: 8m}
  spec: {<<: *a_node, replicas: 2}
settings: {reserveAfter: never}
earlier:
  2m:
    model-0: {kind: LeaderWorkerSet, state: Running, size: 3}
    model-1: {state: Pending, nodes: []}
    web: {kind: Deployment, state: Running, size: 1}
  7m:
    store: {kind: StatefulSet, started: 330s, size: 2}
    model-0: {evictions: 1, nodes: []}
expect:
  store: {state: Failed, reason: was deleted}
  web: {size: 2}
