# Members are replaced after 30 s, at no cost in retries, unless they say how long they will wait.
racks: {b0-r0: 5, b0-r1: 8}
objects:
- {<<: *job, metadata: {name: a}, spec: {<<: *a_pair, backoffLimit: 0}}
- <<: *job
  metadata: {name: b-patient}
  spec:
    <<: *two
    template:
      spec: {<<: *whole, tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}]}
- {<<: *pod, metadata: {name: c-lone}, spec: *whole}
- {<<: *dead_node, metadata: {<<: *n1, annotations: *after_1m}}
- {<<: *dead_node, metadata: {<<: *n2, annotations: *after_1m}}
- {<<: *dead_node, metadata: {name: b0-r0-n4, labels: *in_r0, annotations: *after_1m}}
earlier:
  80s:
    a: {evictions: 0, reason: "the pod a-1 is on b0-r0-n1, which is not ready"}
expect:
  a: {state: Running, evictions: 1, started: 90, nodes: [b0-r0-n0, b0-r1-n0]}
  b-patient: {state: Running, evictions: 1, started: 360}
  c-lone: {state: Failed}
