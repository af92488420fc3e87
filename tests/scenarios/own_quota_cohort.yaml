# A cohort's quota goes to its own queues first, and they take it back from outsiders, though the
# queue itself has none.
racks: {b0-r0: 1}
objects:
- *gpu_flavor
- <<: *kueue
  kind: Cohort
  metadata: {name: department}
  spec: {parentName: org, resourceGroups: [{<<: *covers, flavors: [{name: gpu, resources: *gpus_8}]}]}
- <<: *cq
  metadata: {name: a}
  spec:
    <<: *preempts
    cohortName: department
    namespaceSelector: {}
    resourceGroups: &nothing [{<<: *covers, flavors: [{name: gpu, resources: [{name: nvidia.com/gpu, nominalQuota: 0}]}]}]
- {<<: *cq, metadata: {name: b}, spec: {cohortName: org, namespaceSelector: {}, resourceGroups: *nothing}}
- *lq_a
- *lq_b
- *high_class
- {<<: *job, metadata: {name: first, labels: *in_a, annotations: {muster.dev/runs-for: 5m}}, spec: *one_node}
- {<<: *job, metadata: {name: outsider, labels: {<<: [*in_b, *high]}, annotations: {muster.dev/submit-at: 1m}}, spec: *one_node}
- <<: *job
  metadata: {name: second, labels: *in_a, annotations: {muster.dev/submit-at: 2m, muster.dev/runs-for: 3m}}
  spec: *one_node
- {<<: *job, metadata: {name: third, labels: *in_a, annotations: {muster.dev/submit-at: 20m}}, spec: *one_node}
earlier:
  19m:
    outsider: {started: 8m, evictions: 0}
expect:
  second: {started: 5m}
  third: {started: 20m30s}
  outsider: {state: Pending, evictions: 1}
