# Members that came one by one break their gang when they are lost, as any others do.
racks: {b0-r0: 2, b0-r1: 2, b0-r2: 2, b0-r3: 2}
settings: {schedulerNames: [yunikorn]}
objects:
- *gpu_flavor
- *queue_a
- *lq_a
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: set, labels: *in_a}
  spec: {replicas: 2, template: {metadata: {annotations: *in_rack}, spec: *whole}}
- <<: *job
  metadata: {name: app, annotations: *after_1m}
  spec:
    <<: *two
    template:
      metadata:
        labels: {applicationId: app}
        annotations:
          <<: *in_rack
          yunikorn.apache.org/task-group-name: all
          yunikorn.apache.org/task-groups: '[{"name": "all", "minMember": 2, "minResource": {"nvidia.com/gpu": 8}}]'
      spec: *by_yunikorn
- {<<: *node, metadata: {<<: *n1, annotations: {muster.dev/delete-at: 10m}}}
- {<<: *node, metadata: {name: b0-r1-n1, labels: {example.com/block: b0, example.com/rack: r1}, annotations: {muster.dev/delete-at: 20m}}}
expect:
  set: {state: Running, started: 10m, nodes: [b0-r2-n0, b0-r2-n1]}
  app: {state: Running, started: 20m, nodes: [b0-r3-n0, b0-r3-n1]}
