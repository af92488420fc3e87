# The workers alone would take the smaller rack, which has no room for their leader.
live: true
racks: {b0-r0: 2, b0-r1: 3}
objects:
- <<: *pod
  metadata:
    name: lead
    labels: &team {kueue.x-k8s.io/pod-group-name: team}
    annotations: &together
      <<: *in_rack
      kueue.x-k8s.io/pod-group-total-count: "3"
      kueue.x-k8s.io/podset-group-name: all
  spec: *half
- {<<: *pod, metadata: {name: worker-10, labels: *team, annotations: *together}, spec: *whole}
- {<<: *pod, metadata: {name: worker-9, labels: *team, annotations: *together}, spec: *whole}
- <<: *pod
  metadata:
    name: short-0
    labels: {kueue.x-k8s.io/pod-group-name: short}
    annotations: {kueue.x-k8s.io/pod-group-total-count: "2"}
  spec: *small
expect:
  team: {kind: PodGroup, state: Running, nodes: [b0-r1-n2, b0-r1-n0, b0-r1-n1]}
  short: {state: Pending, nodes: [], reason: "waits for its pods: 1 of 2 exist"}
