# A node whose kubelet has no device for three workloads is set aside for half an hour. One on which
# three fail by themselves is not.
racks: {b0-r0: 20}
objects:
- {<<: *pod, metadata: {name: a}, spec: &on_n0 {<<: *small, nodeSelector: {kubernetes.io/hostname: b0-r0-n0}}}
- {<<: *pod, metadata: {name: b}, spec: *on_n0}
- {<<: *pod, metadata: {name: c}, spec: *on_n0}
- &refused
  <<: *pod
  metadata: {name: a, annotations: &soon {muster.dev/submit-at: 10s}}
  spec: *on_n0
  status: {phase: Failed, reason: UnexpectedAdmissionError}
- {<<: *refused, metadata: {name: b, annotations: *soon}}
- {<<: *refused, metadata: {name: c, annotations: *soon}}
- {<<: *pod, metadata: {name: d}, spec: &on_n1 {<<: *small, nodeSelector: {kubernetes.io/hostname: b0-r0-n1}}}
- {<<: *pod, metadata: {name: e}, spec: *on_n1}
- {<<: *pod, metadata: {name: f}, spec: *on_n1}
- &typo {<<: *pod, metadata: {name: d, annotations: *soon}, spec: *on_n1, status: {phase: Failed}}
- {<<: *typo, metadata: {name: e, annotations: *soon}}
- {<<: *typo, metadata: {name: f, annotations: *soon}}
- {<<: *pod, metadata: {name: next, annotations: *after_1m}, spec: *on_n0}
- {<<: *pod, metadata: {name: other, annotations: *after_1m}, spec: *on_n1}
earlier:
  2m:
    next:
      reason: >-
        needs room for 1 pod; the cluster has none (19 do not match its node selector,
        1 is set aside after failing pods at their start)
expect:
  next: {started: 30m10s}
  other: {started: 1m}
