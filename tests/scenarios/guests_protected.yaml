# A guest must be evicted when the reservation is due, so protected work is never one.
racks: {b0-r0: 2}
objects:
- <<: *job
  metadata: {name: first, annotations: {muster.dev/runs-for: 1h, muster.dev/expected-runtime: 1h}}
  spec: *a_node
- {<<: *job, metadata: {name: gang, annotations: {muster.dev/submit-at: 1m, muster.dev/runs-for: 10m}}, spec: *a_pair}
- <<: *job
  metadata:
    name: protected
    annotations: {muster.dev/submit-at: 20m, muster.dev/backfill: "true", volcano.sh/preemptable: "false"}
  spec: *a_node
expect:
  gang: {started: 1h}
  protected: {started: 1h10m, evictions: 0}
