# Work that agrees to be evicted runs on reserved room, and is gone by the time that is due.
racks: {b0-r0: 3}
objects:
- <<: *job
  metadata: {name: first, annotations: {muster.dev/runs-for: 1h, muster.dev/expected-runtime: 1h}}
  spec: *a_node
- <<: *job
  metadata: {name: gang, annotations: {muster.dev/submit-at: 1m, muster.dev/runs-for: 10m}}
  spec: {<<: [*three, *a_node]}
- <<: *job
  metadata: {name: guest, annotations: {muster.dev/submit-at: 20m, muster.dev/backfill: "true"}}
  spec: {template: {spec: {<<: *whole, terminationGracePeriodSeconds: 300}}}
- <<: *job
  metadata:
    name: liar
    labels: {kueue.x-k8s.io/max-exec-time-seconds: "600"}
    annotations: {muster.dev/submit-at: 20m}
  spec: *a_node
earlier:
  54m:
    guest: {state: Running, started: 20m, how: backfilled}
    liar: {state: Running, started: 20m, how: backfilled}
  56m:
    guest: {state: Pending}
    liar: {state: Running}
expect:
  gang: {started: 1h}
  guest: {started: 1h10m, evictions: 1}
  liar: {started: 1h10m, evictions: 1}
