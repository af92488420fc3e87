# A gang takes a borrower's node for its lost member, and the others stay. It never takes one from
# work that is within its quota.
racks: {b0-r0: 4}
objects:
- *gpu_flavor
- &lender
  <<: *cq
  metadata: {name: a}
  spec: {<<: [*quota_32, *preempts], cohortName: all}
- {<<: *cq, metadata: {name: b}, spec: {<<: *quota_8, cohortName: all}}
- *lq_a
- *lq_b
- {<<: *job, metadata: {name: train, labels: *in_a}, spec: *two_nodes}
- {<<: *job, metadata: {name: own, labels: *in_b, annotations: {muster.dev/submit-at: 10s}}, spec: *one_node}
- {<<: *job, metadata: {name: borrower, labels: *in_b, annotations: *after_1m}, spec: *one_node}
- {<<: *dead_node, metadata: {<<: *n1, annotations: *after_10m}}
- {<<: *dead_node, metadata: {<<: *n0, annotations: *after_1h}}
earlier:
  12m:
    train: {state: Running, evictions: 1, started: 11m, nodes: [b0-r0-n0, b0-r0-n3]}
expect:
  train: {state: Pending}
  own: {state: Running, evictions: 0}
