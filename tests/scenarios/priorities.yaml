racks: {b0-r0: 2}
objects:
- <<: *job
  metadata: {name: running, annotations: {muster.dev/runs-for: 10m}}
  spec: &gang {<<: *two, template: {spec: *whole}}
- <<: *job
  metadata: {name: z-older, annotations: {muster.dev/submit-at: 1m, muster.dev/runs-for: 10m}}
  spec: *gang
- <<: *job
  metadata: {name: a-younger, annotations: {muster.dev/submit-at: 2m}}
  spec: *gang
- <<: *job
  metadata: {name: urgent, annotations: {muster.dev/submit-at: 3m, muster.dev/runs-for: 90.5s}}
  spec: {<<: *two, template: {spec: {<<: *whole, priorityClassName: high}}}
- {<<: *pod, metadata: {name: classless}, spec: {<<: *small, priorityClassName: missing}}
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 10, preemptionPolicy: Never}
earlier:
  5m:
    running: {state: Running, finished: null}
    urgent: {state: Pending, submitted: 180, started: null}
expect:
  running: {state: Finished, started: 0, finished: 600, nodes: [b0-r0-n0, b0-r0-n1], reason: ""}
  urgent: {started: 600, finished: 690.5}
  z-older: {started: 690.5}
  a-younger: {state: Running, started: 1290.5}
  classless: {reason: the PriorityClass missing does not exist}
