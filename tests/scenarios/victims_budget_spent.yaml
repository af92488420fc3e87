# The budget allows one disruption. The first plan spends it, so the later ones take dearer victims, both
# in the same instant and while the first victim is still leaving.
racks: {b0-r0: 5}
objects:
- *urgent_class
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: guarded}
  spec: {maxUnavailable: 1, selector: {matchLabels: &guarded {app: guarded}}}
- {<<: *job, metadata: {name: oldest}, spec: *a_node}
- {<<: *job, metadata: {name: older, annotations: {muster.dev/submit-at: 1m}}, spec: *a_node}
- <<: *job
  metadata: {name: guarded-1, annotations: {muster.dev/submit-at: 2m}}
  spec: &covered {template: {metadata: {labels: *guarded}, spec: *whole}}
- {<<: *job, metadata: {name: guarded-2, annotations: {muster.dev/submit-at: 3m}}, spec: *covered}
- {<<: *job, metadata: {name: guarded-3, annotations: {muster.dev/submit-at: 4m}}, spec: *covered}
- {<<: *pod, metadata: {name: first, annotations: &at_5m {muster.dev/submit-at: 5m}}, spec: &urgent {<<: *whole, priorityClassName: urgent}}
- {<<: *pod, metadata: {name: second, annotations: *at_5m}, spec: *urgent}
- {<<: *pod, metadata: {name: third, annotations: {muster.dev/submit-at: 5m10s}}, spec: *urgent}
expect:
  guarded-3: {evictions: 1}
  guarded-2: {evictions: 0}
  guarded-1: {evictions: 0}
  older: {evictions: 1}
  oldest: {evictions: 1}
  second: {started: 5m30s}
  third: {started: 5m40s}
