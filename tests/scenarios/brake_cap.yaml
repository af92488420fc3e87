# Eight accelerators an hour, whatever the cause.
settings: {maxEvictedPerHour: 8}
racks: {b0-r0: 4}
objects:
- *gpu_flavor
- {<<: *cq, metadata: {name: a}, spec: {<<: [*quota_8, *preempts]}}
- {<<: *cq, metadata: {name: b}, spec: *quota_32}
- {<<: *cq, metadata: {name: b, annotations: {muster.dev/submit-at: 1m}}, spec: {<<: *quota_32, stopPolicy: HoldAndDrain}}
- *lq_a
- *lq_b
- *high_class
- {<<: *job, metadata: {name: low, labels: *in_a}, spec: *one_node}
- {<<: *job, metadata: {name: drained, labels: *in_b}, spec: *one_node}
- {<<: *job, metadata: {name: too-large, labels: *in_b}, spec: *two_nodes}
- {<<: *job, metadata: {name: urgent, labels: {<<: [*in_a, *high]}, annotations: {muster.dev/submit-at: 2m}}, spec: *one_node}
earlier:
  1h:
    drained: {state: Pending, evictions: 1}
    low: {state: Running, evictions: 0}
    urgent:
      reason: >-
        in the flavor gpu, needs 8 of nvidia.com/gpu, and the queue a has 0 left; the hourly cap on
        evictions leaves too little; has reserved its quota
expect:
  urgent: {started: 1h2m}
  low: {state: Pending, evictions: 1}
  too-large: {state: Running, evictions: 0}
