# Nodes come from two groups at different times, and small work does not take the first of them.
settings: *autoscale
objects:
- <<: *node_group
  metadata:
    name: fast
    annotations: &two_machines {<<: *machines, cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: '2'}
- {<<: *node_group, metadata: {name: slow, annotations: {<<: *two_machines, muster.dev/boot-time: 8m}}}
- {<<: *job, metadata: {name: gang, annotations: *for_an_hour}, spec: {<<: [*four, *a_node]}}
- {<<: *pod, metadata: {name: small, annotations: {muster.dev/submit-at: 1m}}, spec: *whole}
expect:
  gang: {started: 8m}
  small: {started: 1h8m}
scaling: [0s ScaleUp 2 fast, 0s ScaleUp 2 slow, 1h18m5s ScaleDown 1 fast, 1h18m5s ScaleDown 2 slow]
