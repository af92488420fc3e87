# Neither defragmentation nor a policy moves a pod that its user does not want disrupted.
racks: {b0-r0: 2, b0-r1: 2}
objects:
- <<: *job
  metadata: {name: left, annotations: {muster.dev/restartable: "true"}}
  spec: {template: {metadata: {annotations: &undisturbed {karpenter.sh/do-not-disrupt: "true"}}, spec: {<<: *half, nodeSelector: {example.com/block: b0}}}}
- <<: *job
  metadata: {name: right, annotations: {muster.dev/submit-at: 1s}}
  spec: {template: {spec: {<<: *half, nodeSelector: {example.com/rack: r1}}}}
- <<: *job
  metadata: {name: gang, annotations: *after_1m}
  spec: {<<: *two, template: {metadata: {annotations: *in_rack}, spec: *whole}}
- {<<: *policy, metadata: {name: health, namespace: default}, spec: {strategies: {deschedule: *too_hot}}}
- {<<: *node, metadata: {name: warm, labels: &plain {kind: plain}, annotations: {muster.dev/metrics: '{"temp": 40}'}}}
- {<<: *job, metadata: {name: hot}, spec: {template: {metadata: {<<: *watched, annotations: *undisturbed}, spec: {<<: *small, nodeSelector: *plain}}}}
- {<<: *job, metadata: {name: moved}, spec: {template: {metadata: *watched, spec: {<<: *small, nodeSelector: *plain}}}}
- {<<: *node, metadata: {name: warm, labels: *plain, annotations: {<<: *after_1m, muster.dev/metrics: '{"temp": 95}'}}}
- {<<: *node, metadata: {name: cool, labels: *plain, annotations: {<<: *after_1m, muster.dev/metrics: '{"temp": 40}'}}}
settings: {defragment: true}
expect:
  left: {evictions: 0}
  gang: {state: Pending}
  hot: {nodes: [warm], evictions: 0}
  moved: {nodes: [cool], evictions: 1}
