# A known end that comes before a node could boot is waited for. A later one is not.
settings: *autoscale
racks: {b0-r0: 2}
objects:
- *pool
- <<: *job
  metadata: {name: brief, annotations: {muster.dev/runs-for: 2m}}
  spec: {<<: *a_pair, activeDeadlineSeconds: 130}
- <<: *job
  metadata: {name: patient, annotations: {muster.dev/submit-at: 10s, muster.dev/runs-for: 20m}}
  spec: {<<: *a_pair, activeDeadlineSeconds: 1800}
- {<<: *job, metadata: {name: buyer, annotations: {muster.dev/submit-at: 5m}}, spec: *a_pair}
expect:
  patient: {started: 2m}
  buyer: {started: 8m}
scaling: [5m ScaleUp 2 pool]
