# Each run of a name tells how long the next will take.
racks: {b0-r0: 1}
objects:
- {<<: *job, metadata: {name: nightly-1, annotations: &run {muster.dev/runs-for: 20m}}, spec: *a_node}
- {<<: *job, metadata: {name: nightly-2, annotations: *run}, spec: *a_node}
- {<<: *job, metadata: {name: nightly-3, annotations: *run}, spec: *a_node}
- {<<: *job, metadata: {name: nightly-4, annotations: *run}, spec: *a_node}
- {<<: *job, metadata: {name: unlike, annotations: *run}, spec: *a_node}
- {<<: *job, metadata: {name: very-last, annotations: *run}, spec: *a_node}
settings: {reserveAfter: never}
earlier:
  10m:
    nightly-2: {estimatedStart: null}
  30m:
    nightly-3: {estimatedStart: 2400}
    nightly-4: {estimatedStart: 3600}
    unlike: {estimatedStart: 4800}
    very-last: {estimate: "no start estimate, as work in its way has no known end"}
expect:
  unlike: {started: 80m, estimate: ""}
