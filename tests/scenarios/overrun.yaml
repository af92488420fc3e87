# An estimate that is overrun double-books nothing. The reservation then gains nothing, and lapses.
racks: {b0-r0: 2}
objects:
- <<: *job
  metadata: {name: slow, annotations: {muster.dev/runs-for: 5h, muster.dev/expected-runtime: 30m}}
  spec: *a_node
- <<: *job
  metadata: {name: gang, annotations: {muster.dev/submit-at: 1m}}
  spec: *a_pair
- <<: *job
  metadata: {name: small, annotations: {muster.dev/submit-at: 35m, muster.dev/runs-for: 10m}}
  spec: {<<: *a_node, activeDeadlineSeconds: 7200}
- <<: *job
  metadata: {name: after-the-retry, annotations: {muster.dev/submit-at: 3h, muster.dev/runs-for: 10m}}
  spec: *a_node
- <<: *job
  metadata: {name: last, annotations: {muster.dev/submit-at: 6h}}
  spec: *a_node
earlier:
  20m:
    gang: {estimatedStart: 1800}
  40m:
    gang: {state: Pending, estimate: "no start estimate, as work in its way has no known end"}
expect:
  small: {started: 1h30m}
  after-the-retry: {started: 3h30m}
  gang: {started: 5h}
  last: {state: Pending, estimatedStart: null}
