# Protection covers all of a workload's pods alike.
racks: {b0-r0: 2}
objects:
- *urgent_class
- <<: *pytorch
  metadata: {name: train, annotations: {volcano.sh/preemptable: "false"}}
  spec: {elasticPolicy: {minReplicas: 1}, pytorchReplicaSpecs: {Worker: {<<: *a_node, replicas: 2}}}
- {<<: *pod, metadata: {name: urgent, annotations: *after_10m}, spec: {<<: *whole, priorityClassName: urgent}}
expect:
  train: {size: 2, evictions: 0}
  urgent: {state: Pending}
