# A gang whose image cannot be pulled says so and gives its GPUs back, with a queue or without.
racks: {b0-r0: 6}
settings: {schedulerNames: [volcano]}
objects:
- *gpu_flavor
- *queue_a
- *lq_a
- {<<: *job, metadata: {name: a, annotations: &typo {muster.dev/cannot-start: ImagePullBackOff}}, spec: *a_pair}
- {<<: *job, metadata: {name: b, labels: *in_a, annotations: {<<: *typo, muster.dev/submit-at: 1s}}, spec: *two_nodes}
- <<: *volcano_job
  metadata: {name: c, annotations: {muster.dev/submit-at: 2s}}
  spec: {tasks: [{<<: *task, replicas: 2, template: {metadata: {annotations: *typo}, spec: *bare}}]}
- {<<: *job, metadata: {name: next, annotations: *after_1m}, spec: {<<: [*two, *a_node], completions: 6, parallelism: 6}}
earlier:
  2m:
    a: {state: Pending, reason: "the pod a-0 cannot start on b0-r0-n0: ImagePullBackOff"}
  5m30s:
    a: {reason: "waits to be tried again, as the pod a-0 cannot start on b0-r0-n0: ImagePullBackOff"}
expect:
  next: {state: Running, started: 5m2s}
