# A pod is ended by force a minute after its grace period if it says that this is safe, and
# otherwise as the setting says. The others stay meanwhile.
racks: {b0-r0: 6}
settings: {forceDeleteAfter: 3m}
objects:
- <<: *job
  metadata: {name: a}
  spec:
    <<: [*two, *ignores_disruptions]
    backoffLimit: 0
    template: {metadata: {annotations: {kueue.x-k8s.io/safe-to-forcefully-delete: 'true'}}, spec: *whole}
- {<<: *job, metadata: {name: b}, spec: {<<: *a_pair, podReplacementPolicy: Failed}}
- {<<: *dead_node, metadata: {<<: *n0, annotations: *after_1m}}
- {<<: *dead_node, metadata: {<<: *n2, annotations: *after_1m}}
expect:
  a: {state: Running, evictions: 1, started: 3m, nodes: [b0-r0-n4, b0-r0-n1]}
  b: {state: Running, evictions: 1, started: 5m, nodes: [b0-r0-n5, b0-r0-n3]}
