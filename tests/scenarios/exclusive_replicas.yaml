# Each replica of a LeaderWorkerSet has a rack to itself, and so has each sub-group. Only those of
# one namespace keep each other out.
racks: {b0-r0: 4, b0-r1: 4}
objects:
- &model
  <<: *leader_worker_set
  metadata: {name: model, annotations: &exclusive {leaderworkerset.sigs.k8s.io/exclusive-topology: example.com/rack}}
  spec: {replicas: 3, leaderWorkerTemplate: {size: 2, workerTemplate: {spec: *whole}}}
- <<: *leader_worker_set
  metadata:
    name: split
    namespace: other
    annotations: {<<: *after_1m, leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology: example.com/rack}
  spec: {leaderWorkerTemplate: {size: 4, subGroupPolicy: {subGroupSize: 2}, workerTemplate: {spec: *half}}}
expect:
  model-0: {nodes: [b0-r0-n0, b0-r0-n1]}
  model-1: {nodes: [b0-r1-n0, b0-r1-n1]}
  model-2: {state: Pending, size: 0}
  split-0: {nodes: [b0-r0-n2, b0-r0-n2, b0-r1-n2, b0-r1-n2]}
