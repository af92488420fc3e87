# What is left goes to the job that holds least, within the queue's node group.
racks: {b0-r0: 1}
settings: {schedulerNames: [volcano]}
objects:
- <<: *volcano_queue
  metadata: {name: default}
  spec: {affinity: {nodeGroupAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [fast]}}}
- {<<: *node, metadata: {name: n0, labels: {volcano.sh/nodegroup-name: fast}}}
- {<<: *node, metadata: {name: n1, labels: {volcano.sh/nodegroup-name: fast}}}
- {<<: *node, metadata: {name: n2, labels: {volcano.sh/nodegroup-name: fast}}}
- {<<: *node, metadata: {name: n3, labels: {volcano.sh/nodegroup-name: fast}}}
- {<<: *node, metadata: {name: n4, labels: {volcano.sh/nodegroup-name: fast}}}
- {<<: *node, metadata: {name: n5, labels: {volcano.sh/nodegroup-name: fast}}}
- {<<: *volcano_job, metadata: {name: a}, spec: {minAvailable: 2, tasks: [{<<: *task, replicas: 6}]}}
- {<<: *volcano_job, metadata: {name: b}, spec: {minAvailable: 1, tasks: [{<<: *task, replicas: 6}]}}
expect:
  a: {size: 3}
  b: {size: 3}
