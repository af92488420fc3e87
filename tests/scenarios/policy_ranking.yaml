# A burst does not pile onto one reading, and a rack and a spread hold together with a ranking.
objects:
- {<<: *node, metadata: {name: b0-r0-n0, labels: {example.com/block: b0, example.com/rack: r0}, annotations: {muster.dev/metrics: '{"temp": 10}'}}}
- {<<: *node, metadata: {name: b0-r1-n0, labels: {example.com/block: b0, example.com/rack: r1}, annotations: {muster.dev/metrics: '{"temp": 20}'}}}
- {<<: *node, metadata: {name: b0-r1-n1, labels: {example.com/block: b0, example.com/rack: r1}, annotations: {muster.dev/metrics: '{"temp": 30}'}}}
- {<<: *node, metadata: {name: b0-r1-n2, labels: {example.com/block: b0, example.com/rack: r1}, annotations: {muster.dev/metrics: '{"temp": 25}'}}}
- {<<: *policy, metadata: {name: health, namespace: default, annotations: {}}, spec: {strategies: {scheduleonmetric: *coolest}}}
- {<<: *pod, metadata: {name: a, labels: {telemetry-policy: health}}, spec: *small}
- {<<: *pod, metadata: {name: b, labels: {telemetry-policy: health}}, spec: *small}
- <<: *job
  metadata: {name: racked, annotations: {muster.dev/submit-at: 1m, muster.dev/runs-for: 1m}}
  spec: {<<: *two, template: {metadata: {<<: *watched, annotations: *in_rack}, spec: *whole}}
- <<: *job
  metadata: {name: spread, annotations: {muster.dev/submit-at: 5m}}
  spec:
    <<: *two
    template:
      metadata: {labels: {telemetry-policy: health, app: spread}}
      spec:
        <<: *small
        topologySpreadConstraints:
        - {<<: *by_rack, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: spread}}}
expect:
  a: {nodes: [b0-r0-n0]}
  b: {nodes: [b0-r1-n0]}
  racked: {nodes: [b0-r1-n0, b0-r1-n2]}
  spread: {nodes: [b0-r0-n0, b0-r1-n2]}
