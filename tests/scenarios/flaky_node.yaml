# A node on which three workloads fail at their start is set aside for half an hour.
racks: {b0-r0: 2}
objects:
- {<<: *pod, metadata: {name: a}, spec: &on_n0 {<<: *small, nodeSelector: {kubernetes.io/hostname: b0-r0-n0}}}
- {<<: *pod, metadata: {name: a, annotations: {muster.dev/submit-at: 10s}}, spec: *on_n0, status: {phase: Failed}}
- {<<: *pod, metadata: {name: b}, spec: *on_n0}
- {<<: *pod, metadata: {name: b, annotations: {muster.dev/submit-at: 10s}}, spec: *on_n0, status: {phase: Failed}}
- {<<: *pod, metadata: {name: c}, spec: *on_n0}
- {<<: *pod, metadata: {name: c, annotations: {muster.dev/submit-at: 10s}}, spec: *on_n0, status: {phase: Failed}}
- {<<: *pod, metadata: {name: next, annotations: {muster.dev/submit-at: 1m}}, spec: *on_n0}
earlier:
  2m:
    next:
      reason: >-
        needs room for 1 pod; the cluster has none (1 does not match its node selector,
        1 is set aside after failing pods at their start)
expect:
  next: {started: 30m10s}
