# A serving group keeps its quota when its pods succeed, and runs their replacements one by one.
racks: {b0-r0: 2}
objects:
- *gpu_flavor
- {<<: *cq, metadata: {name: a}, spec: *quota_8}
- *lq_a
- <<: *pod
  metadata:
    name: old-0
    labels: &serves {<<: *in_a, kueue.x-k8s.io/pod-group-name: serves}
    annotations:
      <<: &terms {kueue.x-k8s.io/pod-group-total-count: '2', kueue.x-k8s.io/pod-group-serving: 'true'}
      muster.dev/runs-for: 10m
  spec: *half
- {<<: *pod, metadata: {name: old-1, labels: *serves, annotations: *terms}, spec: *half}
- {<<: *job, metadata: {name: rival, labels: *in_a, annotations: *after_1m}, spec: {suspend: true, template: {spec: *half}}}
- {<<: *pod, metadata: {name: new-0, labels: *serves, annotations: {<<: [*terms, *after_1h]}}, spec: *half}
earlier:
  65m:
    serves: {state: Running, started: 1h, size: 1}
expect:
  rival: {state: Pending}
