# Until the pause ends, neither priority nor a drained queue evicts anybody.
racks: {b0-r0: 2}
objects:
- {<<: *brake, data: {evictions: paused}}
- {<<: *brake, metadata: {<<: *of_brake, annotations: {muster.dev/submit-at: 1h}}, data: {evictions: Running}}
- *gpu_flavor
- {<<: *cq, metadata: {name: a}, spec: {<<: [*quota_8, *preempts]}}
- {<<: *cq, metadata: {name: b}, spec: *quota_8}
- {<<: *cq, metadata: {name: b, annotations: {muster.dev/submit-at: 1m}}, spec: {<<: *quota_8, stopPolicy: HoldAndDrain}}
- *lq_a
- *lq_b
- *high_class
- {<<: *job, metadata: {name: low, labels: *in_a}, spec: *one_node}
- {<<: *job, metadata: {name: drained, labels: *in_b}, spec: *one_node}
- {<<: *job, metadata: {name: urgent, labels: {<<: [*in_a, *high]}, annotations: {muster.dev/submit-at: 1m}}, spec: *one_node}
earlier:
  59m:
    low: {state: Running, evictions: 0}
    drained: {state: Running, evictions: 0}
    urgent:
      reason: >-
        in the flavor gpu, needs 8 of nvidia.com/gpu, and the queue a has 0 left; evictions are paused;
        has reserved its quota
expect:
  low: {state: Pending, evictions: 1}
  drained: {state: Pending, evictions: 1}
  urgent: {started: 1h30s}
