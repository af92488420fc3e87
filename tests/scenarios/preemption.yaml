# The newest work is under a disruption budget, and the next is too young.
settings: {minimumRunTime: 10m}
racks: {b0-r0: 3}
objects:
- *gpu_flavor
- {<<: *cq, metadata: {name: a}, spec: {<<: [*quota_32, *preempts]}}
- *lq_a
- *high_class
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: guarded}
  spec: {minAvailable: 1, selector: {matchLabels: {job-name: guarded}}}
- {<<: *job, metadata: {name: oldest, labels: *in_a}, spec: *one_node}
- {<<: *job, metadata: {name: older, labels: *in_a, annotations: {muster.dev/submit-at: 1m}}, spec: *one_node}
- {<<: *job, metadata: {name: guarded, labels: *in_a, annotations: {muster.dev/submit-at: 2m}}, spec: *one_node}
- {<<: *job, metadata: {name: a-latecomer, labels: *in_a, annotations: {muster.dev/submit-at: 3m}}, spec: *one_node}
- <<: *job
  metadata:
    name: early
    labels: &urgent {<<: [*in_a, *high]}
    annotations: {muster.dev/submit-at: 5m, muster.dev/runs-for: 1m}
  spec: *one_node
- <<: *job
  metadata: {name: late, labels: *urgent, annotations: {muster.dev/submit-at: 15m}}
  spec: *one_node
earlier:
  10m10s:
    early: {state: Pending, reason: "has nodes, and waits for 1 pod to leave them"}
expect:
  # It waits for the protection to end, and then for the victim's grace period.
  early: {started: 630}
  # The victim has kept its place ahead of the latecomer.
  oldest: {state: Running, evictions: 1, started: 690}
  a-latecomer: {state: Pending}
  late: {started: 930}
  older: {state: Pending, evictions: 1}
  guarded: {evictions: 0}
