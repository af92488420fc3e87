# Work within its quota is not evicted for another queue, whatever the priority, and the reason names it.
settings: {reserveAfter: never}
racks: {b0-r0: 2}
objects:
- *gpu_flavor
- {<<: *cq, metadata: {name: a}, spec: {<<: [*quota_32, *preempts], cohortName: org}}
- {<<: *cq, metadata: {name: b}, spec: {<<: *quota_8, cohortName: org}}
- *lq_a
- *lq_b
- *high_class
- {<<: *job, metadata: {name: notebook, labels: *in_b}, spec: {template: {spec: *half}}}
- {<<: *job, metadata: {name: gang, labels: {<<: [*in_a, *high]}, annotations: {muster.dev/submit-at: 1m}}, spec: *two_nodes}
expect:
  notebook: {state: Running, evictions: 0}
  gang:
    state: Pending
    reason: >-
      in the flavor gpu, needs 2 nodes; the cluster has 1 (1 is full);
      work within another queue's quota is in its way: default/notebook
