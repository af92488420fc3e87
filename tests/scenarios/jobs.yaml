racks: {b0-r0: 2}
objects:
- <<: *job
  metadata: {name: no-gang, annotations: {muster.dev/runs-for: 1m}}
  spec: {completions: 5, parallelism: 3, template: {spec: *whole}}
- <<: *job
  metadata: {name: overdue, annotations: {muster.dev/submit-at: 1h}}
  spec: {<<: *two, activeDeadlineSeconds: 60, template: {spec: *whole}}
- <<: *job
  metadata: {name: next, annotations: {muster.dev/submit-at: 1h1s}}
  spec: {<<: *two, template: {spec: *whole}}
- {<<: *job, metadata: {name: suspended}, spec: {suspend: true, template: {spec: *small}}}
- <<: *job
  metadata: {name: billion}
  spec: {completionMode: Indexed, completions: 1000000000, parallelism: 1000000000, template: {spec: *small}}
- {<<: *job, metadata: {name: endless}, spec: {completions: 1000000000, template: {spec: *small}}}
- <<: *job
  metadata: {name: instant, annotations: {muster.dev/runs-for: 0s}}
  spec: {template: {spec: *small}}
- <<: *pod
  metadata: {name: gated}
  spec: {<<: *small, schedulingGates: [{name: example.com/approval}]}
- {<<: *pod, metadata: {name: gated, annotations: {muster.dev/submit-at: 2h}}, spec: *small}
earlier:
  30s:
    no-gang: {state: Running, nodes: [b0-r0-n0, b0-r0-n1]}
    gated: {state: Pending, reason: is held by the scheduling gate example.com/approval}
expect:
  no-gang: {state: Finished, finished: 180}
  overdue: {state: Failed, finished: 3660, evictions: 0}
  # The pods of the one before keep their nodes for their grace period.
  next: {state: Running, started: 3690}
  suspended: {state: Pending, reason: is suspended}
  billion: {state: Pending, reason: "parallelism: 1000000000 is over the limit of 100000"}
  endless: {reason: has more completions than the 1000000 that are simulated}
  instant: {state: Finished, started: 0, finished: 0}
  gated: {state: Running, submitted: 0, started: 7200}
