# For a week after its repair, a node goes to small work first and to a gang last.
racks: {b0-r0: 6}
objects:
- {<<: *dead_node, metadata: {<<: *n0, annotations: *after_1m}}
- {<<: *node, metadata: {<<: *n0, annotations: *after_10m}}
- {<<: *dead_node, metadata: {name: b0-r0-n5, labels: *in_r0, annotations: *after_1m}}
- {<<: *node, metadata: {name: b0-r0-n5, labels: *in_r0, annotations: *after_10m}}
- {<<: *job, metadata: {name: gang, annotations: {<<: [*after_1h, *for_an_hour]}}, spec: *a_pair}
- {<<: *job, metadata: {name: small, annotations: &soon {muster.dev/submit-at: 61m, muster.dev/runs-for: 1h}}, spec: *a_node}
- {<<: *job, metadata: {name: smaller, annotations: *soon}, spec: {template: {spec: *half}}}
- {<<: *job, metadata: {name: later, annotations: {muster.dev/submit-at: 8d}}, spec: *a_pair}
expect:
  gang: {nodes: [b0-r0-n1, b0-r0-n2]}
  small: {nodes: [b0-r0-n0]}
  smaller: {nodes: [b0-r0-n5]}
  later: {nodes: [b0-r0-n0, b0-r0-n1]}
