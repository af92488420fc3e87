# Each Job has a node of its own, little to lose and a place elsewhere. It moves only if that surely
# leaves it within its deadline, and leaves it a retry.
settings: *autoscale
objects:
- {<<: *node_group, metadata: {name: pool, annotations: *machines}, spec: {replicas: 9}}
- <<: *job
  metadata: {name: no-estimate, annotations: *for_an_hour}
  spec:
    activeDeadlineSeconds: 3700
    template: &alone
      spec: {<<: *small, containers: [{<<: *main, ports: [{containerPort: 80, hostPort: 80}]}]}
- <<: *job
  metadata: {name: tight, annotations: &estimated {<<: *for_an_hour, muster.dev/expected-runtime: 1h}}
  spec: {activeDeadlineSeconds: 3700, template: *alone}
- {<<: *job, metadata: {name: ample, annotations: *estimated}, spec: {activeDeadlineSeconds: 7200, template: *alone}}
- {<<: *job, metadata: {name: last-retry, annotations: *for_an_hour}, spec: {backoffLimit: 1, template: *alone}}
- {<<: *job, metadata: {name: two-retries, annotations: *for_an_hour}, spec: {backoffLimit: 2, template: *alone}}
- {<<: *job, metadata: {name: forgives, annotations: *for_an_hour}, spec: {<<: *ignores_disruptions, backoffLimit: 0, template: *alone}}
- <<: *job
  metadata: {name: fails-on-disruption, annotations: *for_an_hour}
  spec: {podFailurePolicy: {rules: [{action: FailJob, onPodConditions: [{type: DisruptionTarget}]}]}, template: *alone}
- <<: *job
  metadata: {name: fails-on-any-code, annotations: *for_an_hour}
  spec: {podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: NotIn, values: [42]}}]}, template: *alone}
- <<: *job
  metadata: {name: said-to-be-safe, annotations: *for_an_hour}
  spec: {backoffLimit: 0, template: {<<: *alone, metadata: {annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: 'true'}}}}
- {<<: *node, metadata: {name: spare-0, annotations: *after_1m}}
- {<<: *node, metadata: {name: spare-1, annotations: *after_1m}}
- {<<: *node, metadata: {name: spare-2, annotations: *after_1m}}
- {<<: *node, metadata: {name: spare-3, annotations: *after_1m}}
expect:
  no-estimate: &stays {finished: 1h, evictions: 0}
  tight: *stays
  last-retry: *stays
  fails-on-disruption: *stays
  fails-on-any-code: *stays
  said-to-be-safe: *stays
  ample: &moves {state: Finished, evictions: 1}
  two-retries: *moves
  forgives: *moves
scaling: [11m36s ScaleDown 3 pool, 1h10m5s ScaleDown 6 pool]
