# The other rack is idle and the tighter fit, but the gang is not there.
racks: {b0-r0: 3, b0-r1: 1}
objects:
- <<: *job
  metadata: {name: train, annotations: {muster.dev/runs-for: 1h}}
  spec: {<<: *two, template: {metadata: {annotations: *in_rack}, spec: *whole}}
- <<: *node
  metadata: {name: b0-r0-n0, annotations: {muster.dev/submit-at: 10m, muster.dev/delete-at: 10m}}
expect:
  train: {state: Finished, evictions: 1, started: 600, finished: 4200, nodes: [b0-r0-n2, b0-r0-n1]}
