# Any pods will do for a Volcano Job's minimum, and it runs in waves until all have succeeded.
racks: {b0-r0: 1}
settings: {schedulerNames: [volcano]}
objects:
- <<: *volcano_job
  metadata: {name: waves, annotations: {muster.dev/runs-for: 10m}}
  spec: {minAvailable: 2, tasks: [{name: work, replicas: 5, template: {spec: &halves {containers: [{<<: *main, resources: {limits: {nvidia.com/gpu: 4}}}]}}}]}
- <<: *volcano_job
  metadata: {name: mixed, annotations: *after_1h}
  spec:
    minAvailable: 2
    tasks:
    - {name: large, replicas: 2, minAvailable: 0, template: {spec: *bare}}
    - {name: small, replicas: 2, minAvailable: 0, template: {spec: *halves}}
expect:
  waves: {state: Finished, finished: 30m, evictions: 0}
  mixed: {state: Running, started: 1h, size: 2}
