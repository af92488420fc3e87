# Two members get a spot notice, and then two lose their nodes. The rest stay, and so do the ranks.
racks: {b0-r0: 8, b0-r1: 9}
objects:
- <<: *job
  metadata: {name: train}
  spec: {<<: *four, template: {metadata: {annotations: *in_rack}, spec: *whole}}
- {<<: *node, metadata: {name: b0-r0-n0, labels: {example.com/block: b0, example.com/rack: r0}, annotations: {muster.dev/submit-at: 1m}}, spec: {taints: [{key: cloud.google.com/impending-node-termination, effect: NoSchedule}]}}
- {<<: *node, metadata: {name: b0-r0-n2, labels: {example.com/block: b0, example.com/rack: r0}, annotations: {muster.dev/submit-at: 1m}}, spec: {taints: [{key: cloud.google.com/impending-node-termination, effect: NoSchedule}]}}
- {<<: *node, metadata: {name: b0-r0-n1, labels: {example.com/block: b0, example.com/rack: r0}, annotations: {muster.dev/submit-at: 10m}}, spec: {taints: [{key: node.kubernetes.io/unreachable, effect: NoExecute}]}}
- {<<: *node, metadata: {name: b0-r0-n5, labels: {example.com/block: b0, example.com/rack: r0}, annotations: {muster.dev/submit-at: 10m}}, spec: {taints: [{key: node.kubernetes.io/unreachable, effect: NoExecute}]}}
earlier:
  2m:
    train: {nodes: [b0-r0-n4, b0-r0-n1, b0-r0-n5, b0-r0-n3], state: Running}
expect:
  train: {nodes: [b0-r0-n4, b0-r0-n6, b0-r0-n7, b0-r0-n3], state: Running}
