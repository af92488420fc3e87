# A reservation is for the whole rack. A later JobSet stays out of it though nodes are left over,
# unless it ends in time.
racks: {b0-r0: 4}
objects:
- *gpu_flavor
- *queue_a
- *lq_a
- <<: *jobset
  metadata: {name: first, labels: {<<: *in_a, kueue.x-k8s.io/max-exec-time-seconds: "3700"}, annotations: *for_an_hour}
  spec: &single {replicatedJobs: [{name: main, template: {spec: *a_node}}]}
- <<: *jobset
  metadata:
    name: tiles
    labels: *in_a
    annotations: {<<: [*after_1m, *for_an_hour], alpha.jobset.sigs.k8s.io/exclusive-topology: example.com/rack}
  spec: *single
- {<<: *jobset, metadata: {name: long, labels: *in_a, annotations: {muster.dev/submit-at: 30m}}, spec: *single}
- <<: *jobset
  metadata:
    name: short
    labels: {<<: *in_a, kueue.x-k8s.io/max-exec-time-seconds: "700"}
    annotations: {muster.dev/submit-at: 30m, muster.dev/runs-for: 10m}
  spec: *single
expect:
  short: {started: 30m}
  tiles: {started: 1h}
  long: {started: 2h}
