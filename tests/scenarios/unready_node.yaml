racks: {b0-r0: 3}
objects:
- <<: *job
  metadata: {name: train}
  spec: {<<: *two, template: {spec: *whole}}
- <<: *node
  metadata: {name: b0-r0-n1, annotations: {muster.dev/submit-at: 1m}}
  status: {allocatable: *room, conditions: [{type: Ready, status: Unknown}]}
expect:
  train: {state: Running, evictions: 1, started: 360, nodes: [b0-r0-n0, b0-r0-n2]}
