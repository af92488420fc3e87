racks: {b0-r0: 6}
objects:
- *gpu_flavor
- *queue_a
- *lq_a
# Five completions, of which the last runs alone and needs the quota of one.
- <<: *job
  metadata: {name: waves, labels: *in_a, annotations: {muster.dev/runs-for: 1m}}
  spec: {<<: *one_node, completions: 5, parallelism: 4}
- <<: *job
  metadata:
    name: partial
    labels: {<<: *in_a, kueue.x-k8s.io/max-exec-time-seconds: "600"}
    annotations: {muster.dev/submit-at: 1s, kueue.x-k8s.io/job-min-parallelism: "2"}
  spec: {<<: *one_node, completions: 6, parallelism: 6}
- <<: *job
  metadata: {name: drained, labels: *in_a, annotations: {muster.dev/submit-at: 1h}}
  spec: *one_node
- {<<: *cq, metadata: {name: a, annotations: {muster.dev/submit-at: 2h}}, spec: {<<: *quota_32, stopPolicy: Hold}}
- {<<: *cq, metadata: {name: a, annotations: {muster.dev/submit-at: 3h}}, spec: {<<: *quota_32, stopPolicy: HoldAndDrain}}
earlier:
  5m:
    partial: {state: Running, started: 60, nodes: [b0-r0-n1, b0-r0-n2, b0-r0-n3]}
  2h30m:
    drained: {state: Running}
expect:
  waves: {state: Finished, finished: 120}
  partial: {state: Failed, finished: 660, reason: ran for its maximum execution time of 10m}
  drained: {state: Pending, evictions: 1, reason: "its ClusterQueue a is inactive: it is stopped"}
