# The preemptor needs the node of rank 0. That pod alone goes, as the others meet the minimum.
racks: {b0-r0: 3}
objects:
- *urgent_class
- <<: *pytorch
  metadata: {name: train}
  spec: {elasticPolicy: {minReplicas: 2}, pytorchReplicaSpecs: {Worker: {<<: *a_node, replicas: 3}}}
- <<: *pod
  metadata: {name: urgent, annotations: *after_10m}
  spec: {<<: *whole, priorityClassName: urgent, nodeSelector: {kubernetes.io/hostname: b0-r0-n0}}
expect:
  urgent: {state: Running, started: 10m30s}
  train: {state: Running, started: 0s, nodes: [b0-r0-n1, b0-r0-n2]}
