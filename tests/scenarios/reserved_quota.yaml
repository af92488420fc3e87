# There are nodes to spare, and it is the queue's quota that is reserved. Other queues go on.
racks: {b0-r0: 6}
objects:
- *gpu_flavor
- {<<: *cq, metadata: {name: a}, spec: {namespaceSelector: {}, resourceGroups: [{<<: *covers, flavors: [{name: gpu, resources: [{name: nvidia.com/gpu, nominalQuota: 16}]}]}]}}
- {<<: *cq, metadata: {name: b}, spec: *quota_8}
- *lq_a
- *lq_b
- *high_class
- <<: *job
  metadata:
    name: first
    labels: &hour {<<: *in_a, kueue.x-k8s.io/max-exec-time-seconds: "3600"}
    annotations: {muster.dev/runs-for: 59m}
  spec: *one_node
- {<<: *job, metadata: {name: gang, labels: *hour, annotations: {muster.dev/submit-at: 1m, muster.dev/runs-for: 10m}}, spec: *two_nodes}
- {<<: *job, metadata: {name: long, labels: *hour, annotations: {muster.dev/submit-at: 15m, muster.dev/runs-for: 10m}}, spec: *one_node}
- {<<: *job, metadata: {name: other, labels: *in_b, annotations: {muster.dev/submit-at: 15m}}, spec: *one_node}
- <<: *job
  metadata:
    name: short
    labels: {<<: *in_a, kueue.x-k8s.io/max-exec-time-seconds: "600"}
    annotations: {muster.dev/submit-at: 16m, muster.dev/runs-for: 5m}
  spec: *one_node
- <<: *job
  metadata: {name: urgent, labels: {<<: [*hour, *high]}, annotations: {muster.dev/submit-at: 30m, muster.dev/runs-for: 5m}}
  spec: *one_node
earlier:
  22m:
    gang: {estimatedStart: 3630}
    long: {reason: would delay the reservation of default/gang}
expect:
  other: {started: 15m}
  short: {started: 16m, how: backfilled}
  urgent: {started: 30m}
  gang: {started: 59m}
  long: {started: 69m}
