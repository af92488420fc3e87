# Three Jobs fail twice on one node, are sent to another, and run well there.
racks: {b0-r0: 2}
objects:
- {<<: *job, metadata: {name: a}, spec: &one {template: {spec: {<<: *small, affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchFields: [{key: metadata.name, operator: In, values: [b0-r0-n0]}]}}]}}}}}}
- {<<: *job, metadata: {name: b}, spec: *one}
- {<<: *job, metadata: {name: c}, spec: *one}
- &failure {<<: *pod, metadata: {name: a-0, annotations: &first {muster.dev/submit-at: 5s}}, spec: *small, status: {phase: Failed}}
- {<<: *failure, metadata: {name: b-0, annotations: *first}}
- {<<: *failure, metadata: {name: c-0, annotations: *first}}
- {<<: *failure, metadata: {name: a-1, annotations: &second {muster.dev/submit-at: 20s}}}
- {<<: *failure, metadata: {name: b-1, annotations: *second}}
- {<<: *failure, metadata: {name: c-1, annotations: *second}}
- {<<: *pod, metadata: {name: next, annotations: *after_10m}, spec: {<<: *small, nodeSelector: {kubernetes.io/hostname: b0-r0-n0}}}
expect:
  a: {state: Running, started: 40, nodes: [b0-r0-n1]}
  next: {started: 31m10s}
