# The nodes would do for three Jobs, but the racks do not. Nothing starts, and no quota is taken.
racks: {b0-r0: 4, b0-r1: 4}
objects:
- *gpu_flavor
- *queue_a
- *lq_a
- <<: *jobset
  metadata: {name: tiles, labels: *in_a, annotations: &exclusive {alpha.jobset.sigs.k8s.io/exclusive-topology: example.com/rack}}
  spec: {replicatedJobs: [{name: slice, replicas: 3, template: {spec: *a_node}}]}
- <<: *jobset
  metadata: {name: unindexed, annotations: *exclusive}
  spec: {replicatedJobs: [{name: slice, template: {spec: {<<: *a_pair, completionMode: NonIndexed}}}]}
expect:
  tiles: {state: Pending, size: 0, reason: "in the flavor gpu, needs 3 nodes, each 1 in one exclusive rack; the cluster has 2"}
  unindexed: {size: 0, reason: "slice is NonIndexed, and with exclusive-topology JobSet refuses all its pods"}
