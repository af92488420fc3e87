# A queue takes back what it lent in its second flavor before it evicts its own work in the first (a).
# Work that asks for more than its queue's nominal quota evicts none of that queue's work (c).
racks: {b0-r0: 1, b1-r0: 1, b2-r0: 2}
objects:
- *gpu_flavor
- {<<: *flavor, metadata: {name: spot}, spec: {nodeLabels: {example.com/block: b1}}}
- {<<: *flavor, metadata: {name: other}, spec: {nodeLabels: {example.com/block: b2}}}
- *high_class
- <<: *cq
  metadata: {name: a}
  spec:
    <<: [&org {namespaceSelector: {}, cohortName: org}, *preempts]
    resourceGroups: [{<<: *covers, flavors: [{name: gpu, resources: *gpus_8}, {name: spot, resources: *gpus_8}]}]
- <<: *cq
  metadata: {name: b}
  spec: {<<: *org, resourceGroups: [{<<: *covers, flavors: [{name: spot, resources: [{name: nvidia.com/gpu, nominalQuota: 0}]}]}]}
- *lq_a
- *lq_b
- {<<: *job, metadata: {name: borrower, labels: *in_b}, spec: *one_node}
- {<<: *job, metadata: {name: own, labels: *in_a, annotations: {muster.dev/submit-at: 50m}}, spec: *one_node}
- {<<: *job, metadata: {name: urgent, labels: {<<: [*in_a, *high]}, annotations: &at_1h {muster.dev/submit-at: 1h}}, spec: *one_node}

- <<: *cq
  metadata: {name: c}
  spec: &lab
    <<: *preempts
    namespaceSelector: {}
    cohortName: lab
    resourceGroups: [{<<: *covers, flavors: [{name: other, resources: *gpus_8}]}]
- {<<: *cq, metadata: {name: lender}, spec: *lab}
- {<<: *lq, metadata: {name: c}, spec: {clusterQueue: c}}
- {<<: *job, metadata: {name: modest, labels: &in_c {kueue.x-k8s.io/queue-name: c}, annotations: {muster.dev/runs-for: 2h}}, spec: *one_node}
- {<<: *job, metadata: {name: oversized, labels: {<<: [*in_c, *high]}, annotations: *at_1h}, spec: *two_nodes}
expect:
  urgent: {started: 1h30s, nodes: [b1-r0-n0]}
  borrower: {state: Pending, evictions: 1}
  own: {evictions: 0, nodes: [b0-r0-n0]}
  modest: {evictions: 0, finished: 2h}
  oversized: {started: 2h}
