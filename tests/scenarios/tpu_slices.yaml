objects:
- <<: *node
  metadata: {name: n0, labels: {cloud.google.com/gke-tpu-topology: 2x4, cloud.google.com/gke-nodepool: a}}
  status: {allocatable: {pods: 110, google.com/tpu: 4}}
- <<: *node
  metadata: {name: n1, labels: {cloud.google.com/gke-tpu-topology: 2x4, cloud.google.com/gke-nodepool: b}}
  status: {allocatable: {pods: 110, google.com/tpu: 4}}
- <<: *node
  metadata: {name: n2, labels: {cloud.google.com/gke-tpu-topology: 2x4, cloud.google.com/gke-nodepool: c}}
  status: {allocatable: {pods: 110, google.com/tpu: 4}}
- <<: *node
  metadata: {name: n3, labels: {cloud.google.com/gke-tpu-topology: 2x4, cloud.google.com/gke-nodepool: b}}
  status: {allocatable: {pods: 110, google.com/tpu: 4}}
- <<: *job
  metadata: {name: first}
  spec: &on_a_slice
    <<: *two
    template:
      spec:
        <<: *small
        nodeSelector: {cloud.google.com/gke-tpu-topology: 2x4}
        containers: [{<<: *main, resources: {limits: {google.com/tpu: 4}}}]
- {<<: *job, metadata: {name: second}, spec: *on_a_slice}
expect:
  first: {nodes: [n1, n3]}
  second: {state: Pending}
