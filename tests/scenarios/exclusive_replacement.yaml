# A Job's first pod and another's follower are replaced in their own racks. When a rack has no
# spare left, the JobSet starts again on racks that do.
racks: {b0-r0: 3, b0-r1: 3, b0-r2: 4}
objects:
- <<: *jobset
  metadata: {name: tiles, annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: example.com/rack}}
  spec: {replicatedJobs: [{name: slice, replicas: 2, template: {spec: *a_pair}}]}
- {<<: *node, metadata: {name: b0-r0-n0, annotations: &at_1m {muster.dev/submit-at: 1m, muster.dev/delete-at: 1m}}}
- {<<: *node, metadata: {name: b0-r1-n1, annotations: *at_1m}}
- {<<: *node, metadata: {name: b0-r0-n1, annotations: {muster.dev/submit-at: 1h, muster.dev/delete-at: 1h}}}
earlier:
  30m:
    tiles: {state: Running, nodes: [b0-r0-n2, b0-r0-n1, b0-r1-n0, b0-r1-n2]}
expect:
  tiles: {state: Running, started: 1h30s, nodes: [b0-r1-n0, b0-r1-n2, b0-r2-n0, b0-r2-n1]}
