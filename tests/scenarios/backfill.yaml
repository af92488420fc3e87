# A reservation is due when the limits in its way end, each with its 30 seconds of grace.
racks: {b0-r0: 2, b0-r1: 1}
objects:
- <<: *job
  metadata: {name: first, annotations: {muster.dev/runs-for: 50m}}
  spec: {activeDeadlineSeconds: 3600, template: {spec: {<<: *whole, nodeSelector: {example.com/rack: r0}}}}
- <<: *job
  metadata: {name: gang, annotations: {muster.dev/submit-at: 1m, muster.dev/runs-for: 10m}}
  spec: {<<: *two, template: {metadata: {annotations: *in_rack}, spec: {<<: *whole, activeDeadlineSeconds: 900}}}
- <<: *job
  metadata: {name: elsewhere, annotations: {muster.dev/submit-at: 12m}}
  spec: *a_node
- <<: *job
  metadata: {name: too-long, annotations: {muster.dev/submit-at: 15m, muster.dev/runs-for: 1m}}
  spec: {<<: *a_node, activeDeadlineSeconds: 2701}
- <<: *job
  metadata: {name: hopeful, annotations: {muster.dev/submit-at: 15m, muster.dev/expected-runtime: 1m}}
  spec: *a_node
- <<: *job
  metadata: {name: just-in-time, annotations: {muster.dev/submit-at: 15m, muster.dev/runs-for: 20m}}
  spec: {<<: *a_node, activeDeadlineSeconds: 2700}
- <<: *job
  metadata: {name: huge, annotations: {muster.dev/submit-at: 0s}}
  spec: {<<: [*four, *a_node]}
settings: {reserveDepth: 1}
earlier:
  40m:
    gang:
      estimatedStart: 3630
      estimate: expected to start at 1h30s
      reason: needs 2 nodes in one rack; the best, b0/r0, has 1 (1 is full); has reserved 2 nodes
    too-long: {reason: would delay the reservation of default/gang, estimatedStart: 4560}
    huge: {estimatedStart: null, estimate: "no start estimate, as it would not fit even if all other work ended"}
expect:
  elsewhere: {started: 12m, how: immediate, nodes: [b0-r1-n0]}
  just-in-time: {started: 15m, how: backfilled}
  gang: {started: 50m, how: reserved}
  too-long: {started: 1h}
  hopeful: {started: 1h}
