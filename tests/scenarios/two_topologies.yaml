# The larger Topology is for other nodes, and has the same level.
racks: {b0-r0: 2}
objects:
- {<<: *kueue, kind: Topology, metadata: {name: cloud}, spec: {levels: [{nodeLabel: zone}, {nodeLabel: example.com/rack}]}}
- {<<: *node, metadata: {name: c0, labels: {zone: z0, example.com/rack: r0}}}
- {<<: *node, metadata: {name: c1, labels: {zone: z0, example.com/rack: r1}}}
- {<<: *node, metadata: {name: c2, labels: {zone: z0, example.com/rack: r2}}}
- <<: *job
  metadata: {generateName: train-}
  spec: {<<: *two, template: {metadata: {annotations: *in_rack}, spec: *whole}}
- <<: *pod
  metadata:
    name: half-0
    labels: {kueue.x-k8s.io/pod-group-name: half}
    annotations: {kueue.x-k8s.io/pod-group-total-count: "2"}
  spec: {<<: *whole, nodeName: c0}
expect:
  train-1: {nodes: [b0-r0-n0, b0-r0-n1]}
  half: {state: Failed, finished: 300, reason: "default/half stayed partly placed for too long, and was released whole"}
