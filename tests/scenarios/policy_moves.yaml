# One member moves within its rack, after the rule has held. A gang with no place beside the rest
# moves whole, and only once it can. Pods of other namespaces stay.
objects:
- {<<: *node, metadata: {name: b0-r0-n0, labels: {example.com/block: b0, example.com/rack: r0}, annotations: {muster.dev/metrics: '{"temp": 40}'}}}
- {<<: *node, metadata: {name: b0-r0-n1, labels: {example.com/block: b0, example.com/rack: r0}, annotations: {muster.dev/metrics: '{"temp": 40}'}}}
- {<<: *node, metadata: {name: b0-r0-n2, labels: {example.com/block: b0, example.com/rack: r0}, annotations: {muster.dev/metrics: '{"temp": 40}'}}}
- {<<: *policy, metadata: {name: health, namespace: default, annotations: {}}, spec: {strategies: {deschedule: *too_hot}}}
- <<: *job
  metadata: {name: train}
  spec: {<<: *two, template: {metadata: {<<: *watched, annotations: *in_rack}, spec: *whole}}
- {<<: *job, metadata: {name: other, namespace: other, annotations: {muster.dev/submit-at: 10s}}, spec: {template: {metadata: *watched, spec: {<<: *small, nodeSelector: {example.com/rack: r0}}}}}
- {<<: *node, metadata: {name: b0-r0-n0, labels: {example.com/block: b0, example.com/rack: r0}, annotations: {muster.dev/metrics: '{"temp": 95}', muster.dev/submit-at: 1m}}}
- {<<: *node, metadata: {name: b0-r0-n1, labels: {example.com/block: b0, example.com/rack: r0}, annotations: {muster.dev/metrics: '{"temp": 95}', muster.dev/submit-at: 20m}}}
- {<<: *node, metadata: {name: b0-r1-n0, labels: {example.com/block: b0, example.com/rack: r1}, annotations: {muster.dev/metrics: '{"temp": 40}', muster.dev/submit-at: 10m}}}
- {<<: *node, metadata: {name: b0-r1-n1, labels: {example.com/block: b0, example.com/rack: r1}, annotations: {muster.dev/metrics: '{"temp": 40}', muster.dev/submit-at: 40m}}}
earlier:
  350s:
    train: {nodes: [b0-r0-n0, b0-r0-n1], evictions: 0}
  30m:
    train: {nodes: [b0-r0-n2, b0-r0-n1], evictions: 1}
expect:
  train: {nodes: [b0-r1-n0, b0-r1-n1], evictions: 2, state: Running}
  other: {evictions: 0}
