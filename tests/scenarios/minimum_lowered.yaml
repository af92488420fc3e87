# A minimum that is lowered holds at once, and pods of an earlier, larger template run on.
racks: {b0-r0: 4}
objects:
- *gpu_flavor
- {<<: *cq, metadata: {name: a}, spec: {<<: [*quota_32, *preempts]}}
- *lq_a
- *high_class
- <<: *pytorch
  metadata: {name: train, labels: *in_a}
  spec: {elasticPolicy: {minReplicas: 4}, pytorchReplicaSpecs: {Worker: &workers {<<: *a_node, replicas: 4}}}
- <<: *pytorch
  metadata: {name: train, labels: *in_a, annotations: *after_1m}
  spec: {elasticPolicy: {minReplicas: 2}, pytorchReplicaSpecs: {Worker: {<<: *workers, template: {spec: *half}}}}
- {<<: *job, metadata: {name: urgent, labels: {<<: [*in_a, *high]}, annotations: *after_10m}, spec: *two_nodes}
expect:
  train: {state: Running, started: 0s, size: 2}
  urgent: {started: 10m30s}
