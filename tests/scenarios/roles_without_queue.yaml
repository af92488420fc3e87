# A framework that is preempted is suspended, and resumed once its pods are gone.
racks: {b0-r0: 2}
objects:
- *urgent_class
- <<: *pytorch
  metadata: {name: first, annotations: {muster.dev/runs-for: 1h}}
  spec: {pytorchReplicaSpecs: {Master: *a_node, Worker: *a_node}}
- <<: *pod
  metadata: {name: urgent, annotations: {muster.dev/submit-at: 1m, muster.dev/runs-for: 1m}}
  spec: {<<: *whole, priorityClassName: urgent}
- {<<: *pytorch, metadata: {name: empty}, spec: {pytorchReplicaSpecs: {Worker: {template: {spec: {schedulerName: muster}}}}}}
expect:
  urgent: {started: 90s}
  first: {state: Finished, evictions: 1, started: 150s, size: 2}
  empty: {state: Pending, reason: "pod empty-0: spec.containers is missing"}
