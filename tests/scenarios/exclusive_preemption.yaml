# An exclusive JobSet evicts a rival from a rack that has room for both. It spares the Job there,
# and the rival of a higher priority.
racks: {b0-r0: 4, b0-r1: 4}
objects:
- *urgent_class
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: usual}, value: 50}
- <<: *jobset
  metadata: {name: low}
  spec: {replicatedJobs: [{name: main, template: {spec: {template: {spec: &in_r1 {<<: *whole, nodeSelector: {example.com/rack: r1}}}}}}]}
- {<<: *job, metadata: {name: job}, spec: {template: {spec: *in_r1}}}
- <<: *jobset
  metadata: {name: middle}
  spec:
    replicatedJobs:
    - {name: main, template: {spec: {template: {spec: {<<: *whole, priorityClassName: usual, nodeSelector: *in_r0}}}}}
- <<: *jobset
  metadata: {name: vip, annotations: {<<: *after_1m, alpha.jobset.sigs.k8s.io/exclusive-topology: example.com/rack}}
  spec: {replicatedJobs: [{name: slice, template: {spec: {<<: *two, template: {spec: {<<: *whole, priorityClassName: urgent}}}}}]}
expect:
  vip: {state: Running, started: 90, size: 2}
  low: {state: Pending, evictions: 1}
  middle: {state: Running, evictions: 0}
  job: {state: Running, evictions: 0}
