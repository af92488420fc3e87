# Work whose time limit cannot be read waits in its queue and says why. A limit that is raised or
# removed while the work runs takes effect.
racks: {b0-r0: 3}
objects:
- *gpu_flavor
- *queue_a
- *lq_a
- {<<: *job, metadata: {name: unreadable, labels: {<<: *in_a, kueue.x-k8s.io/max-exec-time-seconds: 10m}}, spec: *a_node}
- <<: *job
  metadata: &limited {name: unchanged, labels: {<<: *in_a, kueue.x-k8s.io/max-exec-time-seconds: "600"}, annotations: *for_an_hour}
  spec: *a_node
- {<<: *job, metadata: {<<: *limited, name: raised}, spec: *a_node}
- <<: *job
  metadata:
    name: raised
    labels: {<<: *in_a, kueue.x-k8s.io/max-exec-time-seconds: "1800"}
    annotations: {<<: *for_an_hour, muster.dev/submit-at: 5m}
  spec: *a_node
- {<<: *job, metadata: {<<: *limited, name: removed}, spec: *a_node}
- {<<: *job, metadata: {name: removed, labels: *in_a, annotations: {<<: *for_an_hour, muster.dev/submit-at: 5m}}, spec: *a_node}
expect:
  removed: {state: Finished, finished: 1h}
  unreadable: {state: Pending, nodes: [], reason: 'kueue.x-k8s.io/max-exec-time-seconds: "10m" is not a whole number'}
  unchanged: {state: Failed, finished: 10m}
  raised: {state: Failed, started: 0, finished: 30m}
