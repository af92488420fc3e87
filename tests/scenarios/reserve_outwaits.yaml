# Other work has been seen to take three hours, so a reservation does not lapse after one.
racks: {b0-r0: 2}
objects:
- {<<: *job, metadata: {name: earlier, annotations: {muster.dev/runs-for: 3h}}, spec: *a_node}
- {<<: *job, metadata: {name: long, annotations: {muster.dev/submit-at: 4h, muster.dev/runs-for: 5h}}, spec: *a_node}
- {<<: *job, metadata: {name: gang, annotations: {muster.dev/submit-at: 4h1m, muster.dev/runs-for: 1h}}, spec: *a_pair}
- {<<: *job, metadata: {name: later, annotations: {muster.dev/submit-at: 5h, muster.dev/runs-for: 9h}}, spec: *a_node}
expect:
  gang: {started: 9h}
  later: {started: 10h}
