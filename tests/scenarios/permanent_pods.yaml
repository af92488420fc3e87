# A DaemonSet's pod never leaves, so nothing is reserved for work that needs its room.
racks: {b0-r0: 2}
objects:
- <<: *pod
  metadata: {name: daemon, ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: d, controller: true}]}
  spec: {<<: [*foreign, *half], nodeName: b0-r0-n0}
- {<<: *job, metadata: {name: gang}, spec: *a_pair}
- {<<: *job, metadata: {name: small, annotations: {muster.dev/submit-at: 20m}}, spec: *a_node}
expect:
  small: {started: 20m}
  gang: {estimate: "no start estimate, as it would not fit even if all other work ended"}
