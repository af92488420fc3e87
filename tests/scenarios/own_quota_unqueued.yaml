# Work with no queue gives way to a queue's quota, unless its PriorityClass is higher. Another
# scheduler's pods never do.
racks: {b0-r0: 3}
objects:
- *gpu_flavor
- {<<: *cq, metadata: {name: a}, spec: {<<: [*quota_32, *preempts]}}
- *lq_a
- *urgent_class
- {<<: *pod, metadata: {name: foreign}, spec: {<<: [*foreign, *whole], nodeName: b0-r0-n0}}
- {<<: *job, metadata: {name: plain}, spec: *a_node}
- <<: *job
  metadata: {name: classy, annotations: {muster.dev/submit-at: 1m}}
  spec: {template: {spec: {<<: *whole, priorityClassName: urgent}}}
- {<<: *job, metadata: {name: first, labels: *in_a, annotations: {muster.dev/submit-at: 5m}}, spec: *one_node}
- {<<: *job, metadata: {name: second, labels: *in_a, annotations: {muster.dev/submit-at: 6m}}, spec: *one_node}
expect:
  first: {started: 5m30s, nodes: [b0-r0-n1]}
  plain: {state: Pending, evictions: 1}
  classy: {state: Running, evictions: 0}
  second: {state: Pending}
