# Each gang loses a node and has no spare in its rack. The Job starts again elsewhere at once.
# Nobody would make the group's pods again, so it is given its time.
racks: {b0-r0: 2, b0-r1: 2, b1-r0: 4}
objects:
- <<: *job
  metadata: {name: a-job}
  spec: {<<: *two, template: {metadata: {annotations: *in_rack}, spec: *whole}}
- &member
  <<: *pod
  metadata:
    name: group-0
    labels: &group {kueue.x-k8s.io/pod-group-name: group}
    annotations: &pair {<<: *in_rack, kueue.x-k8s.io/pod-group-total-count: "2"}
  spec: *whole
- {<<: *member, metadata: {name: group-1, labels: *group, annotations: *pair}}
- &lost
  <<: *node
  metadata: {name: b0-r0-n0, annotations: &at_1m {muster.dev/submit-at: 1m, muster.dev/delete-at: 1m}}
- {<<: *lost, metadata: {name: b0-r1-n0, annotations: *at_1m}}
earlier:
  5m:
    group: {state: Pending, nodes: [b0-r1-n1]}
expect:
  a-job: {state: Running, started: 60, nodes: [b1-r0-n0, b1-r0-n1]}
  group: {state: Failed, finished: 360}
