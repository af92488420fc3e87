# With no room anywhere, the other members stay until the timeout.
racks: {b0-r0: 2}
objects:
- <<: *job
  metadata: {name: train}
  spec: {<<: *two, template: {metadata: {annotations: *in_rack}, spec: *whole}}
- {<<: *node, metadata: {<<: *n0, annotations: {muster.dev/submit-at: 1m, muster.dev/delete-at: 1m}}}
- {<<: *pod, metadata: {name: next, annotations: *after_1m}, spec: *whole}
earlier:
  5m:
    train:
      nodes: [b0-r0-n1]
      reason: >-
        has a node for only 1 of its 2 pods; needs 1 node in its rack; b0/r0 has none (1 is full)
expect:
  train: {state: Pending, size: 0}
  next: {started: 390}
