# Endless small work stays on the one node that its quota is worth, though a fuller node has room for
# it, so that the other queue's gang finds whole nodes.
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
  metadata: {name: notebook-1, labels: *in_a, annotations: {muster.dev/submit-at: 1m}}
  spec: &one_gpu {template: {spec: {<<: *small, containers: [{<<: *main, resources: {limits: {nvidia.com/gpu: 1}}}]}}}
- {<<: *job, metadata: {name: notebook-2, labels: *in_a, annotations: {muster.dev/submit-at: 2m}}, spec: *one_gpu}
- {<<: *job, metadata: {name: notebook-3, labels: *in_a, annotations: {muster.dev/submit-at: 3m}}, spec: *one_gpu}
- {<<: *job, metadata: {name: gang, labels: *in_b, annotations: {muster.dev/submit-at: 2h}}, spec: *two_nodes}
expect:
  notebook-1: &together {evictions: 0, nodes: [b0-r0-n2]}
  notebook-2: *together
  notebook-3: *together
  gang: {started: 2h, nodes: [b0-r0-n0, b0-r0-n1]}
