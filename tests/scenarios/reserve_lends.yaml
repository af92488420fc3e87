# Quota that its owner can take back is lent while the owner's gang waits, and taken back when the gang
# can start.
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
  spec: {<<: *org, resourceGroups: [{<<: *covers, flavors: [{name: gpu, resources: [{name: nvidia.com/gpu, nominalQuota: 0}]}]}]}
- *lq_a
- *lq_b
- <<: *job
  metadata: {name: long, labels: *in_a, annotations: {muster.dev/runs-for: 6h}}
  spec: {<<: *one_node, activeDeadlineSeconds: 25200}
- {<<: *job, metadata: {name: gang, labels: *in_a, annotations: {muster.dev/submit-at: 1m}}, spec: *two_nodes}
- {<<: *job, metadata: {name: brief, labels: *in_b, annotations: {<<: *for_an_hour, muster.dev/submit-at: 30m}}, spec: *one_node}
- {<<: *job, metadata: {name: endless, labels: *in_b, annotations: {muster.dev/submit-at: 2h}}, spec: *one_node}
earlier:
  5h:
    endless: {started: 2h}
expect:
  brief: {started: 30m, evictions: 0}
  endless: {state: Pending, evictions: 1}
  gang: {started: 6h30s}
