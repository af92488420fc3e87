# Two LocalQueues take turns in one ClusterQueue, although all of the first one's work is older.
settings: {admissionFairSharing: {usageHalfLifeTime: 1h}}
racks: {b0-r0: 1}
objects:
- *gpu_flavor
- {<<: *cq, metadata: {name: a}, spec: {<<: *quota_8, admissionScope: {admissionMode: UsageBasedAdmissionFairSharing}}}
- *lq_a
- {<<: *lq, metadata: {name: b}, spec: {clusterQueue: a}}
- {<<: *job, metadata: {name: a0, labels: *in_a, annotations: &long {muster.dev/runs-for: 1h}}, spec: *one_node}
- {<<: *job, metadata: {name: a1, labels: *in_a, annotations: *long}, spec: *one_node}
- <<: *job
  metadata: {name: b0, labels: *in_b, annotations: &later {muster.dev/submit-at: 1m, muster.dev/runs-for: 1h}}
  spec: *one_node
- {<<: *job, metadata: {name: b1, labels: *in_b, annotations: *later}, spec: *one_node}
expect:
  b0: {started: 3600}
  a1: {started: 7200}
  b1: {started: 10800}
