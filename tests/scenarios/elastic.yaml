# Pods above the minimum join the rest as there is room, and are the first to go.
racks: {b0-r0: 1, b0-r1: 4}
objects:
- *gpu_flavor
- {<<: *cq, metadata: {name: a}, spec: {<<: [*quota_32, *preempts]}}
- *lq_a
- *high_class
- <<: *ray
  metadata: {name: ray, labels: *in_a}
  spec: &cluster
    enableInTreeAutoscaling: false
    headGroupSpec: {template: {spec: *small}}
    workerGroupSpecs: [&gpu {groupName: gpu, replicas: 2, template: {metadata: {annotations: *in_rack}, spec: *whole}}]
- <<: *ray
  metadata: {name: ray, labels: *in_a, annotations: {muster.dev/submit-at: 10m}}
  spec: {<<: *cluster, workerGroupSpecs: [{<<: *gpu, replicas: 5}]}
- <<: *job
  metadata:
    name: urgent
    labels: {<<: [*in_a, *high]}
    annotations: {muster.dev/submit-at: 20m, muster.dev/runs-for: 5m}
  spec: *two_nodes
- <<: *ray
  metadata: {name: ray, labels: *in_a, annotations: {muster.dev/submit-at: 40m}}
  spec: {<<: *cluster, workerGroupSpecs: [{<<: *gpu, replicas: 1}]}
earlier:
  15m:
    ray: {started: 0s, evictions: 0, size: 5}
  22m:
    ray: {state: Running, started: 0s, size: 3}
    urgent: {started: 1230s}
  30m:
    ray: {started: 0s, size: 5}
expect:
  ray: {state: Running, started: 0s, size: 2, reason: ""}
