# A card that is promised, or that a terminating pod still has, is closed to every way of asking for it.
objects:
- *urgent_class
- {<<: *node, metadata: {name: a, labels: {at: a}}, status: &one_card {allocatable: {pods: 110, nvidia.com/gpu: 1}}}
- {<<: *node, metadata: {name: b, labels: {at: b}}, status: *one_card}
- <<: *job
  metadata: {name: share}
  spec: {template: {metadata: {annotations: {gpu-fraction: "0.25"}}, spec: {<<: *small, nodeSelector: {at: a}}}}
- <<: *pod
  metadata: {name: whole, annotations: *after_10m}
  spec: {<<: *small, priorityClassName: urgent, nodeSelector: {at: a}, containers: &one_gpu [{<<: *main, resources: {limits: {nvidia.com/gpu: 1}}}]}
- <<: *pod
  metadata: {name: slow}
  spec: {<<: *small, nodeSelector: {at: b}, containers: *one_gpu, terminationGracePeriodSeconds: 600}
- <<: *pod
  metadata: {name: half, annotations: {<<: *after_10m, gpu-fraction: "0.5"}}
  spec: {<<: *small, priorityClassName: urgent, nodeSelector: {at: b}}
- <<: *pod
  metadata: {name: quarter, annotations: {muster.dev/submit-at: 11m, gpu-fraction: "0.25"}}
  spec: {<<: *small, nodeSelector: {at: b}}
expect:
  share: {state: Pending, evictions: 1}
  whole: {started: 10m30s}
  half: {started: 20m}
  quarter: {started: 20m}
summary: {gpus: 2, freeGpus: 0}
