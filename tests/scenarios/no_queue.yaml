# Work with no queue preempts by PriorityClass, but never what is within its quota.
racks: {b0-r0: 3}
objects:
- *gpu_flavor
- {<<: *cq, metadata: {name: a}, spec: {<<: *quota_8, cohortName: org}}
- {<<: *cq, metadata: {name: b}, spec: {<<: *quota_8, cohortName: org}}
- *lq_a
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 10}
- {<<: *job, metadata: {name: entitled, labels: *in_a}, spec: *one_node}
- {<<: *job, metadata: {name: plain}, spec: {template: {spec: *whole}}}
- {<<: *job, metadata: {name: borrower, labels: *in_a, annotations: {muster.dev/submit-at: 1m}}, spec: *one_node}
- <<: *pod
  metadata: {name: first, annotations: &at_2m {muster.dev/submit-at: 2m}}
  spec: &urgent {<<: *whole, priorityClassName: high}
- {<<: *pod, metadata: {name: second, annotations: *at_2m}, spec: *urgent}
- {<<: *pod, metadata: {name: third, annotations: *at_2m}, spec: *urgent}
expect:
  entitled: {state: Running, evictions: 0}
  plain: {state: Pending, evictions: 1}
  borrower: {state: Pending, evictions: 1}
  second: {started: 150}
  third: {state: Pending}
