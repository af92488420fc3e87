# The room that a neighbour is leaving is free in a moment, so the gang does not move to the idle rack.
racks: {b0-r0: 3, b0-r1: 4}
objects:
- <<: *job
  metadata: {name: train}
  spec: {<<: *two, template: {metadata: {annotations: *in_rack}, spec: *whole}}
- {<<: *pod, metadata: {name: neighbour, annotations: {muster.dev/delete-at: 50s}}, spec: {<<: *whole, nodeName: b0-r0-n2}}
- {<<: *node, metadata: {<<: *n1, annotations: {muster.dev/submit-at: 1m, muster.dev/delete-at: 1m}}}
expect:
  train: {state: Running, evictions: 1, started: 80, nodes: [b0-r0-n0, b0-r0-n2]}
