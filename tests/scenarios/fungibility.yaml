# One queue evicts in its first flavor sooner than use the next. The other does not borrow while it
# has quota of its own.
racks: {b0-r0: 2, b1-r0: 2}
objects:
- *gpu_flavor
- {<<: *flavor, metadata: {name: spot}, spec: {nodeLabels: {example.com/block: b1}}}
- *high_class
- <<: *cq
  metadata: {name: a}
  spec:
    <<: *preempts
    namespaceSelector: {}
    flavorFungibility: {whenCanPreempt: MayStopSearch}
    resourceGroups: [{<<: *covers, flavors: [{name: gpu, resources: *gpus_8}, {name: spot, resources: *gpus_8}]}]
- <<: *cq
  metadata: {name: b}
  spec:
    namespaceSelector: {}
    cohortName: org
    flavorFungibility: {whenCanBorrow: TryNextFlavor}
    resourceGroups:
    - <<: *covers
      flavors: [{name: gpu, resources: [{name: nvidia.com/gpu, nominalQuota: 0}]}, {name: spot, resources: *gpus_8}]
- {<<: *cq, metadata: {name: lender}, spec: {<<: *quota_8, cohortName: org}}
- *lq_a
- *lq_b
- {<<: *job, metadata: {name: low, labels: *in_a}, spec: *one_node}
- {<<: *job, metadata: {name: thrifty, labels: *in_b}, spec: *one_node}
- <<: *job
  metadata: {name: urgent, labels: {<<: [*in_a, *high]}, annotations: {muster.dev/submit-at: 1m}}
  spec: *one_node
expect:
  thrifty: {nodes: [b1-r0-n0]}
  urgent: {evictions: 0, nodes: [b0-r0-n0]}
  low: {evictions: 1, nodes: [b1-r0-n1]}
