# A promise of a waiting time is a reservation, and a Spark driver's group holds room for its executors.
racks: {b0-r0: 2}
settings: {schedulerNames: [volcano], reserveAfter: never}
objects:
- {<<: *pod, metadata: {name: first, annotations: {muster.dev/runs-for: 10m}}, spec: *by_volcano}
- <<: *volcano_job
  metadata: {name: promised, annotations: {sla-waiting-time: 2m, muster.dev/submit-at: 1m, muster.dev/runs-for: 1m}}
  spec: {tasks: [{<<: *task, replicas: 2}]}
- {<<: *pod, metadata: {name: small, annotations: {muster.dev/submit-at: 5m, muster.dev/runs-for: 1m}}, spec: *by_volcano}
- {<<: *volcano_group, metadata: {name: spark}, spec: {minMember: 1, minResources: {nvidia.com/gpu: 12}}}
- <<: *pod
  metadata:
    name: driver
    labels: {spark-role: driver}
    annotations: {scheduling.k8s.io/group-name: spark, muster.dev/submit-at: 20m}
  spec: *small
- {<<: *pod, metadata: {name: late, annotations: {muster.dev/submit-at: 21m}}, spec: *by_volcano}
expect:
  promised: {started: 10m, how: reserved}
  small: {started: 11m}
  driver: {started: 20m}
  late: {started: 35m}
