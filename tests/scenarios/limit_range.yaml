# A template is charged what its pods will be given.
live: true
racks: {b0-r0: 2}
objects:
- *gpu_flavor
- {<<: *cq, metadata: {name: a}, spec: *quota_8}
- *lq_a
- apiVersion: v1
  kind: LimitRange
  metadata: {name: defaults}
  spec: {limits: [{type: Container, default: {nvidia.com/gpu: 5}}]}
- {<<: *job, metadata: {name: first, labels: *in_a}, spec: {suspend: true, template: {spec: *small}}}
- {<<: *job, metadata: {name: second, labels: *in_a}, spec: {suspend: true, template: {spec: *half}}}
expect:
  first: {nodes: [b0-r0-n0]}
  second: {nodes: [], reason: "in the flavor gpu, needs 4 of nvidia.com/gpu, and the queue a has 3 left"}
