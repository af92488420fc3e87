# The queue's order of flavors goes before the price, while its quota lasts.
settings: *autoscale
objects:
- <<: *node_group
  metadata:
    name: reserved
    annotations: {<<: *machines, capacity.cluster-autoscaler.kubernetes.io/labels: tier=reserved, muster.dev/price: '90'}
- <<: *node_group
  metadata:
    name: tainted
    annotations:
      <<: *machines
      capacity.cluster-autoscaler.kubernetes.io/labels: tier=other
      capacity.cluster-autoscaler.kubernetes.io/taints: other=yes:NoSchedule
      muster.dev/price: '10'
- {<<: *flavor, metadata: {name: reserved}, spec: {nodeLabels: {tier: reserved}}}
- {<<: *flavor, metadata: {name: other}, spec: {nodeLabels: {tier: other}, tolerations: [{key: other, operator: Exists}]}}
- <<: *cq
  metadata: {name: a}
  spec:
    namespaceSelector: {}
    resourceGroups: [{<<: *covers, flavors: [{name: reserved, resources: *gpus_8}, {name: other, resources: *gpus_32}]}]
- *lq_a
- {<<: *job, metadata: {name: first, labels: *in_a}, spec: *one_node}
- {<<: *job, metadata: {name: second, labels: *in_a}, spec: *one_node}
expect:
  first: {nodes: [reserved-0]}
  second: {nodes: [tainted-0]}
scaling: [0s ScaleUp 1 reserved, 0s ScaleUp 1 tainted]
