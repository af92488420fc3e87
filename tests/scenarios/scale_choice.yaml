# Spot goes before the price, the price before waste, and a gang may use several groups.
settings: *autoscale
objects:
- <<: *node_group
  metadata:
    name: spot
    annotations:
      <<: *machines
      cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: '2'
      capacity.cluster-autoscaler.kubernetes.io/labels: karpenter.sh/capacity-type=spot
      muster.dev/price: '50'
- {<<: *node_group, metadata: {name: dear, annotations: {<<: *machines, muster.dev/price: '40'}}}
- {<<: *node_group, metadata: {name: cheap, annotations: {<<: *machines, muster.dev/price: '30'}}}
- <<: *node_group
  metadata:
    name: snug
    annotations: {<<: *machines, capacity.cluster-autoscaler.kubernetes.io/gpu-count: '4', muster.dev/price: '30'}
- {<<: *job, metadata: {name: wide}, spec: {<<: [*three, *a_node]}}
- {<<: *pod, metadata: {name: half, annotations: {muster.dev/submit-at: 10m}}, spec: *half}
expect:
  wide: {started: 3m}
  half: {nodes: [snug-0]}
scaling: [0s ScaleUp 1 cheap, 0s ScaleUp 2 spot, 10m ScaleUp 1 snug]
