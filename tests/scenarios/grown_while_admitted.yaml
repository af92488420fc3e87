# A job that is given more pods than it was admitted with is queued again, and evicts nobody.
racks: {b0-r0: 4}
objects:
- *gpu_flavor
- {<<: *cq, metadata: {name: a}, spec: {<<: [*quota_32, *preempts]}}
- *lq_a
- {<<: *job, metadata: {name: low, labels: *in_a}, spec: *one_node}
- *high_class
- <<: *jobset
  metadata: {name: grows, labels: &urgent_in_a {<<: [*in_a, *high]}}
  spec: {replicatedJobs: [{name: lead, template: {spec: {template: {spec: *small}}}}, {name: work, template: {spec: *a_pair}}]}
- <<: *jobset
  metadata: {name: grows, labels: *urgent_in_a, annotations: *after_1m}
  spec: {replicatedJobs: [{name: lead, template: {spec: {template: {spec: *small}}}}, {name: work, template: {spec: {<<: [*three, *a_node]}}}]}
expect:
  grows: {state: Running, size: 4}
  low: {state: Running, evictions: 0}
