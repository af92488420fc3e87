# Each Job has a rack to itself, the smallest that will do, though one rack has room for both. No
# other JobSet joins them, whatever its namespace. Other work does.
racks: {b0-r0: 4, b0-r1: 3, b0-r2: 2}
objects:
- <<: *jobset
  metadata: {name: tiles, annotations: &exclusive {alpha.jobset.sigs.k8s.io/exclusive-topology: example.com/rack}}
  spec: {replicatedJobs: [{name: slice, replicas: 2, template: {spec: *a_pair}}]}
- <<: *jobset
  metadata: {name: second, namespace: other, annotations: {<<: [*exclusive, *after_1m], muster.dev/runs-for: 1h}}
  spec: &single {replicatedJobs: [{name: slice, template: {spec: *a_node}}]}
- {<<: *jobset, metadata: {name: plain, annotations: *after_10m}, spec: *single}
- {<<: *job, metadata: {name: job, annotations: *after_10m}, spec: *a_node}
earlier:
  30m:
    plain:
      state: Pending
      reason: needs 1 node; the cluster has none (6 are full, 3 are ruled out by the exclusive use of a rack); has reserved 1 node
expect:
  tiles: {started: 0, nodes: [b0-r1-n0, b0-r1-n1, b0-r2-n0, b0-r2-n1]}
  second: {started: 1m, finished: 61m}
  job: {started: 10m, nodes: [b0-r1-n2]}
  plain: {started: 61m}
