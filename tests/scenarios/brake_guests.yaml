# A guest outstays the reservation, and a broken gang its timeout, until evictions are resumed.
racks: {b0-r0: 2, b1-r0: 2}
objects:
- {<<: *brake, data: {evictions: Paused}}
- {<<: *brake, metadata: {<<: *of_brake, annotations: {muster.dev/submit-at: 3h}}}
- {<<: *job, metadata: {name: broken}, spec: {<<: *two, template: {spec: {<<: *whole, nodeSelector: {example.com/block: b1}}}}}
- {<<: *node, metadata: {name: b1-r0-n0, annotations: {muster.dev/submit-at: 1m, muster.dev/delete-at: 1m}}}
- <<: *job
  metadata: {name: first, annotations: {muster.dev/runs-for: 1h, muster.dev/expected-runtime: 1h}}
  spec: &in_b0 {template: {spec: {<<: *whole, nodeSelector: {example.com/block: b0}}}}
- {<<: *job, metadata: {name: gang, annotations: {muster.dev/submit-at: 1m}}, spec: {<<: [*two, *in_b0]}}
- {<<: *job, metadata: {name: guest, annotations: {muster.dev/submit-at: 20m, muster.dev/backfill: "true"}}, spec: *in_b0}
earlier:
  179m:
    guest: {state: Running, how: backfilled, evictions: 0}
    gang: {state: Pending}
    broken: {nodes: [b1-r0-n1]}
expect:
  gang: {started: 3h30s}
  guest: {state: Pending, evictions: 1}
  broken: {size: 0}
