# A share may use a reserved card only if it is gone in time.
objects:
- {<<: *node, metadata: {name: a}, status: {allocatable: {pods: 110, nvidia.com/gpu: 1}}}
- <<: *job
  metadata: {name: first, annotations: *for_an_hour}
  spec: &for_61m {activeDeadlineSeconds: 3660, template: &part {metadata: {annotations: {gpu-fraction: "0.25"}}, spec: *small}}
- <<: *job
  metadata: {name: whole, annotations: {<<: *after_1m, muster.dev/runs-for: 10m}}
  spec: {template: {spec: {<<: *small, containers: [{<<: *main, resources: {limits: {nvidia.com/gpu: 1}}}]}}}
- {<<: *job, metadata: {name: long, annotations: {<<: *for_an_hour, muster.dev/submit-at: 30m}}, spec: *for_61m}
- <<: *job
  metadata: {name: short, annotations: {muster.dev/submit-at: 31m, muster.dev/runs-for: 5m}}
  spec: {activeDeadlineSeconds: 360, template: *part}
expect:
  short: {started: 31m}
  whole: {started: 1h}
  long: {started: 1h10m}
