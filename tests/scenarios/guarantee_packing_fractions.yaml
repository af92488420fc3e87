# Shares of a card and gangs of small pods stay on their queue's node too, whatever their time limit.
racks: {b0-r0: 3}
objects:
- *gpu_flavor
- {<<: *cq, metadata: {name: a}, spec: {<<: [*quota_8, *preempts], cohortName: org}}
- <<: *cq
  metadata: {name: b}
  spec:
    <<: *preempts
    namespaceSelector: {}
    cohortName: org
    resourceGroups: [{<<: *covers, flavors: [{name: gpu, resources: [{name: nvidia.com/gpu, nominalQuota: 16}]}]}]
- *lq_a
- *lq_b
- <<: *job
  metadata: {name: batch, labels: *in_b, annotations: *for_an_hour}
  spec: {<<: *two, template: {spec: {<<: *small, containers: [{<<: *main, resources: {limits: {nvidia.com/gpu: 7}}}]}}}
- <<: *job
  metadata: {name: share, labels: *in_a, annotations: {muster.dev/submit-at: 1m}}
  spec: {template: {metadata: {annotations: {gpu-fraction: "0.5"}}, spec: *small}}
- <<: *job
  metadata: {name: for-a-week, labels: *in_a, annotations: {muster.dev/submit-at: 2m}}
  spec:
    activeDeadlineSeconds: 604800
    template: &one_gpu {spec: {<<: *small, containers: [{<<: *main, resources: {limits: {nvidia.com/gpu: 1}}}]}}
- {<<: *job, metadata: {name: pair, labels: *in_a, annotations: {muster.dev/submit-at: 3m}}, spec: {<<: *two, template: *one_gpu}}
- {<<: *job, metadata: {name: gang, labels: *in_b, annotations: {muster.dev/submit-at: 2h}}, spec: *two_nodes}
expect:
  share: {evictions: 0, nodes: [b0-r0-n2]}
  for-a-week: {evictions: 0, nodes: [b0-r0-n2]}
  pair: {evictions: 0, nodes: [b0-r0-n2, b0-r0-n2]}
  gang: {started: 2h, nodes: [b0-r0-n0, b0-r0-n1]}
