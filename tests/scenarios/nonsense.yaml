live: true
racks: {b0-r0: 2}
objects:
- <<: *job
  metadata: {name: unknown-level}
  spec:
    <<: *two
    template:
      metadata: {annotations: {kueue.x-k8s.io/podset-required-topology: example.com/row}}
      spec: *whole
- <<: *job
  metadata: {name: uneven}
  spec:
    <<: *three
    template:
      metadata:
        annotations:
          kueue.x-k8s.io/podset-slice-required-topology: example.com/rack
          kueue.x-k8s.io/podset-slice-size: "2"
      spec: *small
- <<: *pod
  metadata:
    name: empty-slice
    annotations:
      kueue.x-k8s.io/podset-slice-required-topology: example.com/rack
      kueue.x-k8s.io/podset-slice-size: "0"
  spec: *whole
- <<: *pod
  metadata:
    name: billion-0
    labels: {kueue.x-k8s.io/pod-group-name: billion}
    annotations: {kueue.x-k8s.io/pod-group-total-count: "1000000000"}
  spec: *whole
- {<<: *job, metadata: {name: sound}, spec: {<<: *two, template: {spec: *whole}}}
expect:
  unknown-level: {state: Pending, reason: no Topology has the level "example.com/row"}
  uneven: {reason: "the slice size, 2, does not divide the number of pods, 3"}
  empty-slice: {reason: "kueue.x-k8s.io/podset-slice-size: must be at least 1, not 0"}
  billion:
    reason: >-
      pod billion-0: kueue.x-k8s.io/pod-group-total-count: 1000000000 is over the limit of 100000
  sound: {state: Running, nodes: [b0-r0-n0, b0-r0-n1]}
