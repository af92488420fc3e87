racks: {b0-r0: 3}
settings: {schedulerNames: [volcano]}
objects:
- &template
  apiVersion: flow.volcano.sh/v1alpha1
  kind: JobTemplate
  metadata: {name: a, annotations: {muster.dev/runs-for: 1m}}
  spec: {ttlSecondsAfterFinished: 0, tasks: [*task]}
- {<<: *template, metadata: {name: b, annotations: {muster.dev/runs-for: 2m}}}
- {<<: *template, metadata: {name: c, annotations: {muster.dev/runs-for: 1m}}}
- apiVersion: flow.volcano.sh/v1alpha1
  kind: JobFlow
  metadata: {name: flow}
  spec: {flows: [{name: a}, {name: b}, {name: c, dependsOn: {targets: [a, b]}}]}
expect:
  flow-a: {started: 0s, finished: 1m}
  flow-c: {started: 2m, state: Finished}
