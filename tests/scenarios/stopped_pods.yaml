# Pods that exit with 0 when they are told to stop have not succeeded.
racks: {b0-r0: 3}
objects:
- *urgent_class
- &server {<<: *pod, metadata: {name: server, annotations: &clean {muster.dev/exit-code-on-stop: '0'}}, spec: *whole}
- {<<: *job, metadata: {name: publish, annotations: {muster.dev/depends-on: server}}, spec: {template: {spec: *small}}}
- <<: *job
  metadata: {name: train, annotations: {<<: *clean, muster.dev/submit-at: 1s}}
  spec: {<<: [*one_node, *ignores_disruptions], suspend: false, backoffLimit: 0, template: {spec: {<<: *whole, priorityClassName: urgent}}}
- {<<: *node, metadata: {<<: *n1, annotations: *after_1m}, spec: {taints: [{key: drain, effect: NoExecute}]}}
- {<<: *pod, metadata: {name: rush, annotations: *after_10m}, spec: {<<: *whole, priorityClassName: urgent}}
expect:
  train: {state: Running, started: 90, nodes: [b0-r0-n2]}
  server: {state: Failed}
  publish: {state: Pending}
