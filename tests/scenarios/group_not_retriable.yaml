# Of each group one pod succeeds and one is lost. A pod that comes later completes the first. The
# second may not be retried, so there the pod begins a new run.
racks: {b0-r0: 1}
objects:
- <<: *pod
  metadata: {name: a-0, labels: &a {kueue.x-k8s.io/pod-group-name: a}, annotations: &pair {kueue.x-k8s.io/pod-group-total-count: '2'}}
  spec: &ran {<<: *small, nodeName: b0-r0-n0}
  status: {phase: Succeeded}
- {<<: *pod, metadata: {name: a-1, labels: *a, annotations: *pair}, spec: *ran, status: {phase: Failed}}
- {<<: *pod, metadata: {name: a-2, labels: *a, annotations: {<<: [*pair, *after_1h]}}, spec: *small}
- {<<: *pod, metadata: {name: b-0, labels: &b {kueue.x-k8s.io/pod-group-name: b}, annotations: *pair}, spec: *ran, status: {phase: Succeeded}}
- {<<: *pod, metadata: {name: b-1, labels: *b, annotations: {<<: *pair, kueue.x-k8s.io/retriable-in-group: 'false'}}, spec: *ran, status: {phase: Failed}}
- {<<: *pod, metadata: {name: b-2, labels: *b, annotations: {<<: [*pair, *after_1h]}}, spec: *small}
expect:
  a: {state: Running}
  b: {state: Pending, reason: "waits for its pods: 1 of 2 exist"}
