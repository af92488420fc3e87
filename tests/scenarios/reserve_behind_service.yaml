# A gang that needs the node of a Deployment may wait for ever, so the other node is not kept idle for it.
racks: {b0-r0: 2}
objects:
- {apiVersion: apps/v1, kind: Deployment, metadata: {name: service}, spec: {<<: *a_node, replicas: 1}}
- {<<: *job, metadata: {name: gang, annotations: {muster.dev/submit-at: 1m}}, spec: *a_pair}
- {<<: *job, metadata: {name: short-1, annotations: {muster.dev/submit-at: 15m, muster.dev/runs-for: 10m}}, spec: *a_node}
- {<<: *job, metadata: {name: short-2, annotations: {muster.dev/submit-at: 45m, muster.dev/runs-for: 10m}}, spec: *a_node}
- {<<: *job, metadata: {name: short-3, annotations: {muster.dev/submit-at: 3h, muster.dev/runs-for: 10m}}, spec: *a_node}
expect:
  gang: {state: Pending}
  short-1: {started: 15m}
  short-2: {started: 45m}
  short-3: {started: 3h}
