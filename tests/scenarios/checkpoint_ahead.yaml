# A stamp that lies in the future is a slip, and does not make its work the cheapest victim for ever.
racks: {b0-r0: 2}
objects:
- *urgent_class
- {<<: *job, metadata: {name: old, annotations: {muster.dev/checkpointed-at: "2099-01-01T00:00:00Z"}}, spec: *a_node}
- {<<: *job, metadata: {name: young, annotations: {muster.dev/submit-at: 3h}}, spec: *a_node}
- {<<: *pod, metadata: {name: urgent, annotations: {muster.dev/submit-at: 4h}}, spec: {<<: *whole, priorityClassName: urgent}}
expect:
  old: {evictions: 0}
  young: {evictions: 1}
