# A Job that says so is resized where it stands. Any other is evicted and queued again.
racks: {b0-r0: 4}
objects:
- *gpu_flavor
- *queue_a
- *lq_a
- <<: *job
  metadata: {name: elastic, labels: *in_a, annotations: &elastic {kueue.x-k8s.io/elastic-job: "true"}}
  spec: *two_nodes
- <<: *job
  metadata: {name: elastic, labels: *in_a, annotations: {<<: *elastic, muster.dev/submit-at: 10m}}
  spec: {<<: *one_node, completionMode: Indexed, completions: 5, parallelism: 5}
- <<: *job
  metadata: {name: elastic, labels: *in_a, annotations: {<<: *elastic, muster.dev/submit-at: 30m}}
  spec: {<<: *one_node, completionMode: Indexed, completions: 1, parallelism: 1}
- {<<: *job, metadata: {name: next, labels: *in_a, annotations: {muster.dev/submit-at: 25m}}, spec: {<<: [*three, *one_node]}}
earlier:
  20m:
    elastic: {state: Running, started: 0s, evictions: 0, size: 4}
expect:
  elastic: {state: Running, started: 0s, evictions: 0, size: 1}
  next: {started: 1830s}
