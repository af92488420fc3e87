# Work that evicts nothing has no guests on its reservation.
racks: {b0-r0: 2}
objects:
- <<: *job
  metadata: {name: first, annotations: {muster.dev/runs-for: 1h, muster.dev/expected-runtime: 1h}}
  spec: *a_node
- <<: *job
  metadata: {name: gang, annotations: {muster.dev/submit-at: 1m, muster.dev/runs-for: 10m}}
  spec: {<<: *two, template: {spec: {<<: *whole, preemptionPolicy: Never}}}
- {<<: *job, metadata: {name: guest, annotations: {muster.dev/submit-at: 20m, muster.dev/backfill: "true"}}, spec: *a_node}
expect:
  gang: {started: 1h}
  guest: {started: 1h10m, evictions: 0}
