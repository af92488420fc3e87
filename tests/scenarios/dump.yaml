# As kubectl prints a cluster whose scheduler died in the middle of a gang.
racks: {b0-r0: 2, b0-r1: 3}
objects:
- <<: *job
  metadata: {name: train, uid: u1, creationTimestamp: "2026-01-01T00:00:00Z"}
  spec: {<<: *two, template: {metadata: {annotations: *in_rack}, spec: *whole}}
- <<: *pod
  metadata:
    name: train-0-x7k2p
    annotations: {<<: *in_rack, batch.kubernetes.io/job-completion-index: "0"}
    ownerReferences: &owner [{apiVersion: batch/v1, kind: Job, name: train, uid: u1, controller: true}]
  spec: {<<: *whole, nodeName: b0-r1-n2}
  status: {phase: Running}
- <<: *pod
  metadata:
    name: train-1-b9zzq
    annotations: {<<: *in_rack, batch.kubernetes.io/job-completion-index: "1"}
    ownerReferences: *owner
  spec: *whole
- <<: *pod
  metadata: {name: done}
  spec: {<<: [*foreign, *whole], nodeName: b0-r1-n0}
  status: {phase: Succeeded}
expect:
  train: {state: Running, evictions: 0, nodes: [b0-r1-n2, b0-r1-n0]}
