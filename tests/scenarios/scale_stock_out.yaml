# The cheap group delivers half of a gang that needs one rack. That half is given back.
settings: *autoscale
objects:
- <<: *node_group
  metadata:
    name: cheap
    annotations:
      <<: *machines
      capacity.cluster-autoscaler.kubernetes.io/labels: example.com/block=b8,example.com/rack=r0
      muster.dev/price: '1'
      muster.dev/stock: '2'
- <<: *node_group
  metadata:
    name: dear
    annotations:
      <<: *machines
      capacity.cluster-autoscaler.kubernetes.io/labels: example.com/block=b9,example.com/rack=r0
      muster.dev/price: '2'
- {<<: *job, metadata: {name: gang}, spec: {<<: *four, template: {metadata: {annotations: *in_rack}, spec: *whole}}}
expect:
  gang: {started: 3m, nodes: [dear-0, dear-1, dear-2, dear-3]}
scaling: [0s ScaleUp 4 cheap, 0s ScaleUpFailed 2 cheap, 0s ScaleUp 4 dear, 13m5s ScaleDown 2 cheap]
