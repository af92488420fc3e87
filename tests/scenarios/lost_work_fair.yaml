# For fairness a victim may lose 30 minutes and twice the preemptor's wait. One that has run for two hours
# is spared for 90 minutes: by then it loses 210, which is 30 + 2 * 90.
settings: {fairSharing: {enable: true}}
racks: {b0-r0: 2}
objects:
- *gpu_flavor
- <<: *cq
  metadata: {name: a}
  spec: &borrows
    <<: [&org {namespaceSelector: {}, cohortName: org}, *preempts]
    resourceGroups: [{<<: *covers, flavors: [{name: gpu, resources: [{name: nvidia.com/gpu, nominalQuota: 0}]}]}]
- {<<: *cq, metadata: {name: b}, spec: *borrows}
- <<: *cq
  metadata: {name: lender}
  spec: {<<: *org, resourceGroups: [{<<: *covers, flavors: [{name: gpu, resources: [{name: nvidia.com/gpu, nominalQuota: 16}]}]}]}
- *lq_a
- *lq_b
- {<<: *job, metadata: {name: oldest, labels: *in_b}, spec: *one_node}
- {<<: *job, metadata: {name: old, labels: *in_b, annotations: {muster.dev/submit-at: 1h}}, spec: *one_node}
- {<<: *job, metadata: {name: patient, labels: *in_a, annotations: {muster.dev/submit-at: 3h, muster.dev/runs-for: 10m}}, spec: *one_node}
# The victim has started again at 4h40m30s, and has too little to lose for this one to wait.
- {<<: *job, metadata: {name: prompt, labels: *in_a, annotations: {muster.dev/submit-at: 5h}}, spec: *one_node}
expect:
  patient: {started: 4h30m30s}
  prompt: {started: 5h30s}
  old: {state: Pending, evictions: 2}
  oldest: {evictions: 0}
