# The victim is the one that loses least: its GPUs times the time since its start or its last checkpoint,
# and five minutes for the restart. Each block is a contest of its own, at 4h10m.
racks: {b0-r0: 2, b1-r0: 2, b2-r0: 2}
objects:
- *urgent_class
# One GPU for 250 minutes is less than eight for 70.
- <<: *job
  metadata: {name: narrow}
  spec: {template: {spec: {<<: *small, nodeSelector: &b0 {example.com/block: b0}, containers: [{<<: *main, resources: {limits: {nvidia.com/gpu: 1}}}]}}}
- {<<: *job, metadata: {name: wide, annotations: &at_3h {muster.dev/submit-at: 3h}}, spec: {template: {spec: {<<: *whole, nodeSelector: *b0}}}}
- <<: *pod
  metadata: {name: urgent-0, annotations: &contest {muster.dev/submit-at: 4h10m, muster.dev/runs-for: 10m}}
  spec: &urgent {<<: *whole, priorityClassName: urgent, nodeSelector: *b0}
# It saved at 4h, and has an hour left when it starts again.
- <<: *job
  metadata: {name: saves, annotations: {muster.dev/checkpoint-interval: 1h, muster.dev/runs-for: 5h}}
  spec: &in_b1 {template: {spec: {<<: *whole, nodeSelector: &b1 {example.com/block: b1}}}}
- {<<: *job, metadata: {name: never-saves, annotations: *at_3h}, spec: *in_b1}
- {<<: *pod, metadata: {name: urgent-1, annotations: *contest}, spec: {<<: *urgent, nodeSelector: *b1}}
# The simulator's clock starts in 1970.
- {<<: *job, metadata: {name: stamps}, spec: &in_b2 {template: {spec: {<<: *whole, nodeSelector: &b2 {example.com/block: b2}}}}}
- <<: *job
  metadata: {name: stamps, annotations: {muster.dev/submit-at: 4h, muster.dev/checkpointed-at: "1970-01-01T03:55:00Z"}}
  spec: *in_b2
- {<<: *job, metadata: {name: never-stamps, annotations: *at_3h}, spec: *in_b2}
- {<<: *pod, metadata: {name: urgent-2, annotations: *contest}, spec: {<<: *urgent, nodeSelector: *b2}}
expect:
  narrow: {evictions: 1}
  wide: {evictions: 0}
  saves: {evictions: 1, started: 4h20m30s, finished: 5h20m30s}
  never-saves: {evictions: 0}
  stamps: {evictions: 1}
  never-stamps: {evictions: 0}
# In GPU-minutes: 250 + 8 * 10 + 8 * 15.
summary: {lostGpuHours: 7.5}
