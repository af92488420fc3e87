# Two nodes may go: those that leave a rack empty.
settings: *autoscale
objects:
- <<: *node_group
  metadata: {name: pool, annotations: {<<: *machines, cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: '3'}}
  spec: {replicas: 5}
- {<<: *node, metadata: {name: a, labels: &r0 {example.com/block: b0, example.com/rack: r0}, annotations: {cluster.x-k8s.io/machine: pool-a}}}
- {<<: *node, metadata: {name: b, labels: *r0, annotations: {cluster.x-k8s.io/machine: pool-b}}}
- <<: *node
  metadata:
    name: c
    labels: *r0
    annotations: {cluster.x-k8s.io/machine: pool-c, cluster-autoscaler.kubernetes.io/scale-down-disabled: 'true'}
- {<<: *node, metadata: {name: d, labels: &r1 {example.com/block: b0, example.com/rack: r1}, annotations: {cluster.x-k8s.io/machine: pool-d}}}
- {<<: *node, metadata: {name: e, labels: *r1, annotations: {cluster.x-k8s.io/machine: pool-e}}}
- {<<: *job, metadata: {name: later, annotations: {muster.dev/submit-at: 1h}}, spec: {<<: [*three, *a_node]}}
expect:
  later: {nodes: [a, b, c], started: 1h}
scaling: [10m15s ScaleDown 2 pool]
