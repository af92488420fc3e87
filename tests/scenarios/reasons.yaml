live: true
racks: {b0-r0: 2, b0-r1: 4}
objects:
- <<: *node
  metadata: {name: b0-r1-sick, labels: {example.com/block: b0, example.com/rack: r1}}
  spec: {taints: [{key: xid, effect: NoSchedule}]}
- <<: *node
  metadata: {name: b0-r1-cordoned, labels: {example.com/block: b0, example.com/rack: r1}}
  spec: {unschedulable: true}
- {<<: *pod, metadata: {name: agent}, spec: {<<: [*foreign, *half], nodeName: b0-r1-n0}}
- <<: *job
  metadata: {name: one-rack}
  spec: {<<: *four, template: {metadata: {annotations: *in_rack}, spec: *whole}}
- <<: *job
  metadata: {name: anywhere}
  spec: {completionMode: Indexed, completions: 12, parallelism: 12, template: {spec: *half}}
- <<: *pod
  metadata: {name: huge}
  spec: {<<: *small, containers: [{<<: *main, resources: {requests: {cpu: 97}}}]}
- {<<: *pod, metadata: {name: choosy}, spec: {<<: *small, nodeSelector: {gpu: h100}}}
expect:
  one-rack:
    state: Pending
    nodes: []
    reason: >-
      needs 4 nodes in one rack; the best, b0/r1, has 3 (1 is cordoned, 1 is tainted, 1 is full)
  anywhere:
    reason: needs room for 12 pods; the cluster has room for 11 (1 is cordoned, 1 is tainted)
  huge:
    reason: >-
      needs room for 1 pod; the cluster has none (6 have too little cpu even when empty,
      1 is cordoned, 1 is tainted)
  choosy:
    reason: needs room for 1 pod; the cluster has none (8 do not match its node selector)
