# A Job pays for its own failures, with pauses, and for a disruption only if its policy says so.
racks: {b0-r0: 6}
objects:
- {<<: *job, metadata: {name: a}, spec: {<<: *a_pair, backoffLimit: 1}}
- <<: *job
  metadata: {name: strict}
  spec: {<<: *a_pair, podFailurePolicy: {rules: [{action: FailJob, onPodConditions: [{type: DisruptionTarget}]}]}}
- &failure {<<: *pod, metadata: {name: a-0, annotations: *after_1m}, spec: *whole, status: {phase: Failed}}
- {<<: *failure, metadata: {name: a-1, annotations: *after_10m}}
- {<<: *node, metadata: {<<: *n2, annotations: *after_1m}, spec: {taints: [{key: drain, effect: NoExecute}]}}
earlier:
  2m:
    a: {state: Running, started: 70}
expect:
  a: {state: Failed, reason: BackoffLimitExceeded, finished: 601}
  strict: {state: Failed, reason: PodFailurePolicy}
