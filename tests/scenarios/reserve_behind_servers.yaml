# A kind that cannot succeed is a service, and so is a bare pod that always restarts. No node is kept
# idle for a gang that would have to outwait either.
racks: {b0-r0: 3}
objects:
- {<<: *ray, metadata: {name: cluster}, spec: {headGroupSpec: *a_node}}
- {<<: *pod, metadata: {name: notebook}, spec: {<<: *whole, restartPolicy: Always}}
- {<<: *job, metadata: {name: gang, annotations: {muster.dev/submit-at: 1m}}, spec: *a_pair}
- {<<: *job, metadata: {name: short-1, annotations: {muster.dev/submit-at: 15m, muster.dev/runs-for: 10m}}, spec: *a_node}
- {<<: *job, metadata: {name: short-2, annotations: {muster.dev/submit-at: 45m, muster.dev/runs-for: 10m}}, spec: *a_node}
expect:
  gang: {state: Pending}
  short-1: {started: 15m}
  short-2: {started: 45m}
