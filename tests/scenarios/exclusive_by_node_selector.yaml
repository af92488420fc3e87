# With the node-selector strategy, each Job of a queued JobSet is planned on the nodes that were
# labelled and tainted for it.
racks: {b0-r0: 2}
objects:
- *gpu_flavor
- *queue_a
- *lq_a
- &prepared
  <<: *node
  metadata: {name: second, labels: {<<: *in_r0, alpha.jobset.sigs.k8s.io/namespaced-job: default_tiles-slice-1}}
  spec: {taints: [{key: alpha.jobset.sigs.k8s.io/no-schedule, value: "true", effect: NoSchedule}]}
- {<<: *prepared, metadata: {name: first, labels: {<<: *in_r0, alpha.jobset.sigs.k8s.io/namespaced-job: default_tiles-slice-0}}}
- &tiles
  <<: *jobset
  metadata:
    name: tiles
    labels: *in_a
    annotations: &strategy
      {alpha.jobset.sigs.k8s.io/exclusive-topology: example.com/rack, alpha.jobset.sigs.k8s.io/node-selector: "true"}
  spec: {replicatedJobs: [{name: slice, replicas: 2, template: {spec: {<<: *two, template: {spec: *half}}}}]}
- {<<: *tiles, metadata: {name: unprepared, labels: *in_a, annotations: *strategy}}
expect:
  tiles: {nodes: [first, first, second, second]}
  unprepared: {state: Pending, size: 0}
