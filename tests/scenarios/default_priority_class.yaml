# The class named `default` goes before the pods' own priority, but not for work that was queued
# before it.
racks: {b0-r0: 2}
objects:
- *gpu_flavor
- {<<: *cq, metadata: {name: a}, spec: {<<: [*quota_8, *preempts]}}
- {<<: *cq, metadata: {name: b}, spec: {<<: [*quota_8, *preempts]}}
- *lq_a
- *lq_b
- *high_class
- {<<: *job, metadata: {name: before, labels: *in_b}, spec: *one_node}
- {<<: *kueue, kind: WorkloadPriorityClass, metadata: {name: default, annotations: *after_1m}, value: 50}
- {<<: *job, metadata: {name: after, labels: *in_a, annotations: *after_1m}, spec: *one_node}
- {<<: *job, metadata: {name: high-a, labels: {<<: [*in_a, *high]}, annotations: *after_10m}, spec: *one_node}
- {<<: *job, metadata: {name: high-b, labels: {<<: [*in_b, *high]}, annotations: *after_10m}, spec: *one_node}
expect:
  after: {state: Running, evictions: 0}
  high-a: {state: Pending}
  high-b: {state: Running}
