live: true
racks: {b0-r0: 1, b2-r0: 2}
objects:
- <<: *node
  metadata: {name: spot-0, labels: {pool: spot}}
  spec: {taints: &spot [{key: spot, effect: NoExecute}]}
- *gpu_flavor
- {<<: *flavor, metadata: {name: shunned}, spec: {nodeLabels: {example.com/block: b2}, nodeTaints: *spot}}
- {<<: *flavor, metadata: {name: spot}, spec: {nodeLabels: {pool: spot}, tolerations: [{key: spot, operator: Exists}]}}
- <<: *cq
  metadata: {name: a}
  spec:
    namespaceSelector: {}
    resourceGroups:
    - <<: *covers
      flavors: [{name: gpu, resources: *gpus_32}, {name: shunned, resources: *gpus_32}, {name: spot, resources: *gpus_8}]
- *lq_a
- {<<: *job, metadata: {name: a-first, labels: *in_a}, spec: *one_node}
- {<<: *pod, metadata: {name: b-bare, labels: *in_a}, spec: *whole}
- {<<: *job, metadata: {name: c-third, labels: *in_a}, spec: *one_node}
expect:
  a-first: {nodes: [b0-r0-n0]}
  b-bare: {nodes: [spot-0]}
  c-third:
    reason: >-
      in the flavor shunned, does not tolerate the taint spot; in the flavor gpu, needs 1 node; the cluster
      has none (3 do not match its node selector, 1 is full); in the flavor spot, needs 8 of nvidia.com/gpu,
      and the queue a has 0 left
