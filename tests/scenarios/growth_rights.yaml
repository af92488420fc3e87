# Growth takes its queue's own quota back from a borrower, and evicts work of a lower priority. It
# leaves its equals alone, and is the first to go.
racks: {b0-r0: 5}
objects:
- *gpu_flavor
- {<<: *cq, metadata: {name: a}, spec: {<<: [*quota_32, *preempts], cohortName: all}}
- {<<: *cq, metadata: {name: b}, spec: {<<: *quota_8, cohortName: all}}
- *lq_a
- *lq_b
- *high_class
- {<<: *high_class, metadata: {name: top}, value: 20}
- <<: *ray
  metadata: &of_ray {name: ray, labels: {<<: [*in_a, *high]}}
  spec: {headGroupSpec: *head, workerGroupSpecs: [&gpu {<<: *a_node, groupName: gpu, replicas: 1}]}
- {<<: *job, metadata: {name: own, labels: *in_b}, spec: *one_node}
- {<<: *job, metadata: {name: borrower, labels: *in_b, annotations: *after_1m}, spec: *one_node}
- {<<: *job, metadata: {name: equal, labels: {<<: [*in_a, *high]}, annotations: *after_1m}, spec: *one_node}
- {<<: *job, metadata: {name: lower, labels: *in_a, annotations: *after_1m}, spec: *one_node}
- <<: *ray
  metadata: {<<: *of_ray, annotations: *after_10m}
  spec: {headGroupSpec: *head, workerGroupSpecs: [{<<: *gpu, replicas: 4}]}
- <<: *job
  metadata: {name: urgent, labels: {<<: *in_a, kueue.x-k8s.io/priority-class: top}, annotations: *after_1h}
  spec: *one_node
earlier:
  20m:
    ray: {size: 4, evictions: 0}
    borrower: {state: Pending, evictions: 1}
    lower: {state: Pending, evictions: 1}
expect:
  urgent: {state: Running}
  ray: {state: Running, started: 0s, size: 3}
  equal: {state: Running, evictions: 0}
  own: {state: Running, evictions: 0}
