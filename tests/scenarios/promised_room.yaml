# A borrower has evicted for a node, and waits out the victim's grace period. Work within its quota
# takes that node, and spares a running borrower of the same priority.
racks: {b0-r0: 2}
objects:
- *gpu_flavor
- <<: *cq
  metadata: {name: a}
  spec:
    <<: [&org {namespaceSelector: {}, cohortName: org}, *preempts]
    resourceGroups: [{<<: *covers, flavors: [{name: gpu, resources: [{name: nvidia.com/gpu, nominalQuota: 16}]}]}]
- <<: *cq
  metadata: {name: b}
  spec:
    <<: *org
    resourceGroups: &nothing [{<<: *covers, flavors: [{name: gpu, resources: [{name: nvidia.com/gpu, nominalQuota: 0}]}]}]
    preemption: {reclaimWithinCohort: Any, borrowWithinCohort: {policy: LowerPriority}}
- {<<: *cq, metadata: {name: c}, spec: {<<: *org, resourceGroups: *nothing}}
- *lq_a
- *lq_b
- {<<: *lq, metadata: {name: c}, spec: {clusterQueue: c}}
- *high_class
- {<<: *job, metadata: {name: bystander, labels: {<<: [&in_c {kueue.x-k8s.io/queue-name: c}, *high]}}, spec: *one_node}
- <<: *job
  metadata: {name: victim, labels: *in_c, annotations: {muster.dev/submit-at: 1m}}
  spec: {template: {spec: {<<: *whole, terminationGracePeriodSeconds: 300}}}
- {<<: *job, metadata: {name: borrower, labels: {<<: [*in_b, *high]}, annotations: {muster.dev/submit-at: 10m}}, spec: *one_node}
- {<<: *job, metadata: {name: owner, labels: *in_a, annotations: {muster.dev/submit-at: 11m}}, spec: *one_node}
earlier:
  10m30s:
    borrower: {reason: "has nodes, and waits for 1 pod to leave them"}
expect:
  owner: {started: 15m, nodes: [b0-r0-n1]}
  victim: {state: Pending, evictions: 1}
  borrower: {state: Pending, evictions: 0}
  bystander: {state: Running, evictions: 0}
