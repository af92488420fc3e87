# An estimate that is overrun double-books nothing. The reservation is kept until the work has run twelve
# times as long, and then lapses. Nothing is reserved behind that work again.
racks: {b0-r0: 2}
objects:
- <<: *job
  metadata: {name: slow, annotations: {muster.dev/runs-for: 12h, muster.dev/expected-runtime: 15m}}
  spec: *a_node
- <<: *job
  metadata: {name: gang, annotations: {muster.dev/submit-at: 1m}}
  spec: *a_pair
- <<: *job
  metadata: {name: small, annotations: {muster.dev/submit-at: 20m, muster.dev/runs-for: 10m}}
  spec: *a_node
- <<: *job
  metadata: {name: after-the-lapse, annotations: {muster.dev/submit-at: 5h, muster.dev/runs-for: 10m}}
  spec: *a_node
- <<: *job
  metadata: {name: last, annotations: {muster.dev/submit-at: 13h}}
  spec: *a_node
earlier:
  12m:
    gang: {estimatedStart: 900}
  40m:
    gang: {state: Pending, estimate: "no start estimate, as work in its way has no known end"}
expect:
  small: {started: 3h}
  after-the-lapse: {started: 5h}
  gang: {started: 12h}
  last: {state: Pending, estimatedStart: null}
