# Each rack has a free node and a half-used one. The newer Job is cheaper to move, but has nowhere to go.
racks: {b0-r0: 2, b0-r1: 2}
objects:
- *gpu_flavor
- *queue_a
- *lq_a
- <<: *job
  metadata: {name: movable, labels: *in_a, annotations: {muster.dev/restartable: "true"}}
  spec: {template: {spec: *half}}
- <<: *job
  metadata: {name: pinned, annotations: {muster.dev/submit-at: 1s, muster.dev/restartable: "true"}}
  spec: {template: {spec: {<<: *half, nodeSelector: {example.com/rack: r1}}}}
- <<: *job
  metadata: {name: gang, annotations: {muster.dev/submit-at: 1m}}
  spec: {<<: *two, template: {metadata: {annotations: *in_rack}, spec: *whole}}
# These would take the new place while the moved Job's pod is still leaving the old one.
- <<: *job
  metadata: {name: thieves, annotations: {muster.dev/submit-at: 11m, muster.dev/runs-for: 1h}}
  spec: {<<: *three, template: {spec: *half}}
settings: {defragment: true}
expect:
  gang: {started: 11m30s, nodes: [b0-r0-n0, b0-r0-n1]}
  movable: {state: Running, evictions: 1, started: 11m, nodes: [b0-r1-n0]}
  pinned: {evictions: 0}
  thieves: {state: Pending}
