# Work that takes the place of its own queue's work costs another queue's reservation nothing, so
# it need not evict more to feed that.
racks: {b0-r0: 5}
objects:
- *gpu_flavor
- {<<: *cq, metadata: {name: a}, spec: {<<: [*quota_32, *preempts], cohortName: all}}
- {<<: *cq, metadata: {name: b}, spec: {<<: *quota_8, cohortName: all}}
- *lq_a
- *lq_b
- *high_class
- {<<: *job, metadata: {name: large, labels: *in_a}, spec: {<<: [*three, *one_node]}}
- {<<: *job, metadata: {name: small, labels: *in_a}, spec: *one_node}
- {<<: *job, metadata: {name: own, labels: *in_b}, spec: *one_node}
- {<<: *job, metadata: {name: waits, labels: *in_b, annotations: *after_1m}, spec: *one_node}
- {<<: *job, metadata: {name: urgent, labels: {<<: [*in_a, *high]}, annotations: {muster.dev/submit-at: 30m}}, spec: *one_node}
expect:
  urgent: {started: 30m30s}
  small: {evictions: 1}
  large: {evictions: 0}
