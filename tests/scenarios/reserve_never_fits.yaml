# Nothing is reserved for work whose roles each fit its queue, but together never can.
racks: {b0-r0: 3}
objects:
- *gpu_flavor
- {<<: *cq, metadata: {name: a}, spec: *quota_8}
- *lq_a
- {<<: *pytorch, metadata: {name: too-large, labels: *in_a}, spec: {pytorchReplicaSpecs: {Master: *a_node, Worker: *a_node}}}
- {<<: *job, metadata: {name: later, labels: *in_a, annotations: {muster.dev/submit-at: 20m}}, spec: *one_node}
expect:
  too-large: {state: Pending, reason: "in the flavor gpu, needs 16 of nvidia.com/gpu, and the queue a can never have over 8"}
  later: {started: 20m}
