racks: {b0-r0: 2}
objects:
- <<: *jobset
  metadata: {name: steps, annotations: {muster.dev/runs-for: 10m}}
  spec:
    replicatedJobs:
    - {name: first, template: {spec: *a_pair}}
    - {name: second, dependsOn: [{name: first, status: Complete}], template: {spec: *a_pair}}
- {<<: *job, metadata: {name: later, annotations: *after_1m}, spec: *a_pair}
expect:
  steps: {state: Finished, finished: 20m}
  later: {started: 20m}
