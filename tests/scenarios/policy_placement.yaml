# Filtering, ranking, unknown values and falling back.
objects:
- {<<: *node, metadata: {name: n0, annotations: {muster.dev/metrics: '{"temp": 90}'}}}
- {<<: *node, metadata: {name: n1, annotations: {muster.dev/metrics: '{"temp": 60}'}}}
- {<<: *node, metadata: {name: n2, annotations: {muster.dev/metrics: '{"temp": 40}'}}}
- {<<: *node, metadata: {name: n3, annotations: {muster.dev/metrics: '{"temp": "NaN"}'}}}
- {<<: *node, metadata: {name: n4, annotations: {muster.dev/metrics: '{"temp": [50, 95]}'}}}
- {<<: *policy, metadata: {name: health, namespace: default, annotations: {muster.dev/unknown: fail}}, spec: {strategies: {dontschedule: *too_hot, scheduleonmetric: *coolest}}}
- {<<: *policy, metadata: {name: lenient, namespace: default, annotations: {muster.dev/fallback: "true"}}, spec: {strategies: {dontschedule: *too_hot}}}
- {<<: *policy, metadata: {name: odd, namespace: default, annotations: {}}, spec: {strategies: {dontschedule: {rules: [{metricname: temp, operator: Resembles}]}}}}
- {<<: *pod, metadata: {name: a, labels: {telemetry-policy: health}}, spec: *whole}
- {<<: *pod, metadata: {name: b, labels: {telemetry-policy: health}, annotations: {muster.dev/submit-at: 1m}}, spec: *whole}
- {<<: *pod, metadata: {name: c, labels: {telemetry-policy: health}, annotations: {muster.dev/submit-at: 2m}}, spec: *whole}
- {<<: *pod, metadata: {name: d, labels: {telemetry-policy: lenient}, annotations: {muster.dev/submit-at: 3m}}, spec: *whole}
- {<<: *pod, metadata: {name: e, labels: {telemetry-policy: lenient}, annotations: {muster.dev/submit-at: 4m}}, spec: *whole}
- {<<: *pod, metadata: {name: f, labels: {telemetry-policy: odd}, annotations: {muster.dev/submit-at: 5m}}, spec: *whole}
- {<<: *pod, metadata: {name: g, labels: {telemetry-policy: health}, annotations: {muster.dev/submit-at: 6m}}, spec: *small}
- {<<: *node, metadata: {name: n5, annotations: {muster.dev/metrics: '{"temp": 20}', muster.dev/submit-at: 10m}}}
earlier:
  150s:
    c:
      reason: >-
        needs 1 node; the cluster has none (2 are ruled out by the policy health, as temp > 80 at 90 to 95,
        2 are full, 1 is ruled out by the policy health, as temp is unknown)
expect:
  a: {nodes: [n2]}
  b: {nodes: [n1]}
  c: {nodes: [n5], started: 10m}
  d: {nodes: [n3]}
  e: {nodes: [n0]}
  f: {nodes: [n4]}
