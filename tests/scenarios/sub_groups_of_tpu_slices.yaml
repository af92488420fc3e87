# Each sub-group of a LeaderWorkerSet is a TPU slice, and so one node pool.
racks: {b0-r0: 1}
objects:
- &host
  <<: *node
  metadata: {name: a-0, labels: &in_pool_a {cloud.google.com/gke-nodepool: a, cloud.google.com/gke-tpu-topology: 2x4}}
  status: {allocatable: {pods: 110, google.com/tpu: 4}}
- {<<: *host, metadata: {name: b-0, labels: &in_pool_b {<<: *in_pool_a, cloud.google.com/gke-nodepool: b}}}
- {<<: *host, metadata: {name: c-0, labels: &in_pool_c {<<: *in_pool_a, cloud.google.com/gke-nodepool: c}}}
- {<<: *host, metadata: {name: c-1, labels: *in_pool_c}}
- {<<: *host, metadata: {name: b-1, labels: *in_pool_b}}
- {<<: *host, metadata: {name: d-0, labels: &in_pool_d {<<: *in_pool_a, cloud.google.com/gke-nodepool: d}}}
- {<<: *host, metadata: {name: d-1, labels: *in_pool_d}}
- <<: *leader_worker_set
  metadata: {name: model}
  spec:
    leaderWorkerTemplate:
      size: 6
      subGroupPolicy: {subGroupSize: 2}
      workerTemplate:
        spec:
          schedulerName: muster
          nodeSelector: {cloud.google.com/gke-tpu-topology: 2x4}
          containers: [{<<: *main, resources: {limits: {google.com/tpu: 4}}}]
expect:
  model-0: {state: Running, nodes: [d-0, d-1, b-0, b-1, c-0, c-1]}
