# Nothing moves for a value that flaps or is gone, against a budget, or when most nodes look sick.
objects:
- {<<: *node, metadata: {name: n0, annotations: {muster.dev/metrics: '{"temp": 40, "errors": 0}'}}}
- {<<: *node, metadata: {name: n1, annotations: {muster.dev/metrics: '{"temp": 40, "errors": 0}'}}}
- {<<: *node, metadata: {name: n2, annotations: {muster.dev/metrics: '{"temp": 40, "errors": 0}'}}}
- {<<: *node, metadata: {name: n3, annotations: {muster.dev/metrics: '{"temp": 40, "errors": 0}'}}}
- {<<: *node, metadata: {name: spare, annotations: {muster.dev/metrics: '{"temp": 40, "errors": 0}', muster.dev/submit-at: 1m}}}
- {<<: *policy, metadata: {name: health, namespace: default, annotations: {}}, spec: {strategies: {deschedule: *too_hot}}}
- {<<: *policy, metadata: {name: wrong, namespace: default, annotations: {}}, spec: {strategies: {deschedule: {rules: [{metricname: errors, operator: GreaterThan, target: 0}]}}}}
- {<<: *job, metadata: {name: a-flaps}, spec: {template: {metadata: {labels: {telemetry-policy: health, app: a-flaps}}, spec: *whole}}}
- {<<: *job, metadata: {name: b-unknown}, spec: {template: {metadata: {labels: {telemetry-policy: health, app: b-unknown}}, spec: *whole}}}
- {<<: *job, metadata: {name: c-guarded}, spec: {template: {metadata: {labels: {telemetry-policy: health, app: c-guarded}}, spec: *whole}}}
- {<<: *job, metadata: {name: d-most}, spec: {template: {metadata: {labels: {telemetry-policy: wrong, app: d-most}}, spec: *whole}}}
- {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: one}, spec: {minAvailable: 1, selector: {matchLabels: {app: c-guarded}}}}
- {<<: *node, metadata: {name: n0, annotations: {muster.dev/metrics: '{"temp": 81, "errors": 1}', muster.dev/submit-at: 3m}}}
- {<<: *node, metadata: {name: n0, annotations: {muster.dev/metrics: '{"temp": 79, "errors": 1}', muster.dev/submit-at: 6m}}}
- {<<: *node, metadata: {name: n0, annotations: {muster.dev/metrics: '{"temp": 81, "errors": 1}', muster.dev/submit-at: 9m}}}
- {<<: *node, metadata: {name: n0, annotations: {muster.dev/metrics: '{"temp": 79, "errors": 1}', muster.dev/submit-at: 12m}}}
- {<<: *node, metadata: {name: n0, annotations: {muster.dev/metrics: '{"temp": 81, "errors": 1}', muster.dev/submit-at: 15m}}}
- {<<: *node, metadata: {name: n0, annotations: {muster.dev/metrics: '{"temp": 79, "errors": 1}', muster.dev/submit-at: 18m}}}
- {<<: *node, metadata: {name: n1, annotations: {muster.dev/metrics: '{"temp": 90, "errors": 1}', muster.dev/submit-at: 2m}}}
- {<<: *node, metadata: {name: n1, annotations: {muster.dev/metrics: '{"errors": 1}', muster.dev/submit-at: 4m}}}
- {<<: *node, metadata: {name: n2, annotations: {muster.dev/metrics: '{"temp": 90, "errors": 0}', muster.dev/submit-at: 30m}}}
- {<<: *node, metadata: {name: n3, annotations: {muster.dev/metrics: '{"temp": 40, "errors": 1}', muster.dev/submit-at: 2m}}}
expect:
  a-flaps: {nodes: [n0], evictions: 0}
  b-unknown: {nodes: [n1], evictions: 0}
  c-guarded: {nodes: [n2], evictions: 0}
  d-most: {nodes: [n3], evictions: 0}
