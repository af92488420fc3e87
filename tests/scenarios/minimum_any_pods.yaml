# The minimum is a count. Rank 0 is lost and the others run on, in their rack, with a queue or not.
racks: {b0-r0: 3, b0-r1: 3, b0-r2: 1}
objects:
- *gpu_flavor
- *queue_a
- *lq_a
- <<: *pytorch
  metadata: {name: free}
  spec: &elastic
    elasticPolicy: {minReplicas: 2}
    pytorchReplicaSpecs: {Worker: {replicas: 3, template: {metadata: {annotations: *in_rack}, spec: *whole}}}
- {<<: *pytorch, metadata: {name: queued, labels: *in_a, annotations: *after_1m}, spec: *elastic}
- {<<: *dead_node, metadata: {<<: *n0, annotations: *after_10m}}
- <<: *dead_node
  metadata: {name: b0-r1-n0, labels: {example.com/block: b0, example.com/rack: r1}, annotations: *after_10m}
earlier:
  5m:
    free: {nodes: [b0-r0-n0, b0-r0-n1, b0-r0-n2]}
    queued: {nodes: [b0-r1-n0, b0-r1-n1, b0-r1-n2]}
expect:
  free: {state: Running, started: 0s, nodes: [b0-r0-n1, b0-r0-n2]}
  queued: {state: Running, started: 1m, nodes: [b0-r1-n1, b0-r1-n2]}
