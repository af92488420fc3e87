# Each sub-group of a LeaderWorkerSet keeps to one rack, though no rack holds the whole replica.
racks: {b0-r0: 3, b0-r1: 1, b0-r2: 2}
objects:
- <<: *leader_worker_set
  metadata: {name: model, annotations: {leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology: example.com/rack}}
  spec: {leaderWorkerTemplate: {size: 4, subGroupPolicy: {subGroupSize: 2}, workerTemplate: {spec: *whole}}}
expect:
  model-0: {state: Running, nodes: [b0-r2-n0, b0-r2-n1, b0-r0-n0, b0-r0-n1]}
