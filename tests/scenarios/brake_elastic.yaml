# The pods above its minimum would go with it, so they count against the cap too. They go first.
settings: {maxEvictedPerHour: 16}
racks: {b0-r0: 4}
objects:
- *gpu_flavor
- *queue_a
- {<<: *cq, metadata: {name: a, annotations: {muster.dev/submit-at: 20m}}, spec: {<<: *quota_32, stopPolicy: HoldAndDrain}}
- *lq_a
- <<: *ray
  metadata: {name: ray, labels: *in_a}
  spec: &cluster
    headGroupSpec: {template: {spec: *small}}
    workerGroupSpecs: [&gpu {groupName: gpu, replicas: 1, template: {spec: *whole}}]
- <<: *ray
  metadata: {name: ray, labels: *in_a, annotations: {muster.dev/submit-at: 10m}}
  spec: {<<: *cluster, workerGroupSpecs: [{<<: *gpu, replicas: 4}]}
earlier:
  15m:
    ray: {size: 5}
  30m:
    ray: {state: Running, started: 0s}
expect:
  ray: {state: Pending}
