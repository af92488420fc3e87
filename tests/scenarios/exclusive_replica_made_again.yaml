# A replica that fills its queue is placed while the pods of its namesake are still leaving.
racks: {b0-r0: 3, b0-r1: 3}
settings: {schedulerNames: [yunikorn]}
objects:
- *gpu_flavor
- &sixteen
  <<: *cq
  metadata: {name: a}
  spec:
    <<: *preempts
    cohortName: lab
    namespaceSelector: {}
    resourceGroups: [{<<: *covers, flavors: [{name: gpu, resources: [{name: nvidia.com/gpu, nominalQuota: 16}]}]}]
- {<<: *sixteen, metadata: {name: b}}
- *lq_a
- <<: *job
  metadata: {name: first, annotations: {muster.dev/delete-at: 32s}}
  spec: *a_node
- <<: *job
  metadata: {name: small, labels: *in_a, annotations: {muster.dev/submit-at: 1s}}
  spec: {suspend: true, template: {spec: *half}}
- &serve
  apiVersion: leaderworkerset.x-k8s.io/v1
  kind: LeaderWorkerSet
  metadata:
    name: serve
    labels: *in_a
    annotations: {<<: &exclusive {leaderworkerset.sigs.k8s.io/exclusive-topology: example.com/rack}, muster.dev/submit-at: 31s, muster.dev/delete-at: 61s}
  spec: {replicas: 2, leaderWorkerTemplate: {size: 2, workerTemplate: {spec: *whole}}}
- {<<: *serve, metadata: {name: serve, labels: *in_a, annotations: {<<: *exclusive, muster.dev/submit-at: 61s}}}
expect:
  serve-0: {state: Running, size: 2}
