settings: *autoscale
objects:
- <<: *node_group
  metadata:
    name: stuck
    annotations:
      <<: *machines
      muster.dev/price: '1'
      muster.dev/boot-time: 9h
      cluster.x-k8s.io/autoscaling-options-maxnodeprovisiontime: 15m0s
- {<<: *node_group, metadata: {name: sound, annotations: {<<: *machines, muster.dev/price: '2'}}}
- {<<: *job, metadata: {name: gang}, spec: *a_pair}
expect:
  gang: {started: 18m, nodes: [sound-0, sound-1]}
scaling: [0s ScaleUp 2 stuck, 15m ScaleUp 2 sound]
