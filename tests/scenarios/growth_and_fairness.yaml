# A gang that would borrow cannot evict an elastic job whose minimum is within its quota. That would
# start again, and take the room back.
settings: {fairSharing: {enable: true}}
racks: {b0-r0: 4}
objects:
- *gpu_flavor
- &team
  <<: *cq
  metadata: {name: a}
  spec:
    <<: *preempts
    cohortName: all
    namespaceSelector: {}
    resourceGroups: [{<<: *covers, flavors: [{name: gpu, resources: [{name: nvidia.com/gpu, nominalQuota: 16}]}]}]
- {<<: *team, metadata: {name: b}}
- *lq_a
- *lq_b
- <<: *pytorch
  metadata: {name: elastic, labels: *in_a}
  spec: {elasticPolicy: {minReplicas: 1}, pytorchReplicaSpecs: {Worker: {<<: *a_node, replicas: 4}}}
- {<<: *job, metadata: {name: borrows, labels: *in_b, annotations: *after_10m}, spec: {<<: [*three, *one_node]}}
expect:
  elastic: {size: 4, evictions: 0}
  borrows: {state: Pending, evictions: 0}
