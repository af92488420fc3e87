# Users share alike, however many applications they have. A guarantee is restored after its delay, but not across a fence.
racks: {b0-r0: 8}
settings: {schedulerNames: [yunikorn]}
users: [&ann '{"user": "ann"}', &bob '{"user": "bob"}']
objects:
- <<: *yunikorn_configs
  data:
    queues.yaml: |
      partitions:
      - name: default
        queues:
        - name: root
          submitacl: "*"
          queues:
          - name: shared
            properties: {application.sort.policy: fair}
            resources: {guaranteed: {nvidia.com/gpu: 48}}
          - {name: sure, resources: {guaranteed: {nvidia.com/gpu: 32}}}
          - {name: fenced, resources: {guaranteed: {nvidia.com/gpu: 8}}, properties: {preemption.policy: fence}}
- {<<: *job, metadata: {name: a}, spec: {parallelism: 8, template: {metadata: {annotations: {yunikorn.apache.org/app-id: a, yunikorn.apache.org/queue: shared, yunikorn.apache.org/user.info: *ann}}, spec: *by_yunikorn}}}
- {<<: *job, metadata: {name: b}, spec: {parallelism: 8, template: {metadata: {annotations: {yunikorn.apache.org/app-id: b, yunikorn.apache.org/queue: shared, yunikorn.apache.org/user.info: *ann}}, spec: *by_yunikorn}}}
- {<<: *job, metadata: {name: c}, spec: {parallelism: 8, template: {metadata: {annotations: {yunikorn.apache.org/app-id: c, yunikorn.apache.org/queue: shared, yunikorn.apache.org/user.info: *bob}}, spec: *by_yunikorn}}}
- {<<: *job, metadata: {name: walled, annotations: {muster.dev/submit-at: 1m}}, spec: {parallelism: 1, template: {metadata: {annotations: {yunikorn.apache.org/app-id: walled, yunikorn.apache.org/queue: fenced}}, spec: *by_yunikorn}}}
- {<<: *job, metadata: {name: owed, annotations: {muster.dev/submit-at: 5m}}, spec: {parallelism: 4, template: {metadata: {annotations: {yunikorn.apache.org/app-id: owed, yunikorn.apache.org/queue: sure}}, spec: *by_yunikorn}}}
earlier:
  4m:
    a: {size: 2}
    b: {size: 2}
    c: {size: 4}
expect:
  owed: {started: 6m, size: 2}
  walled: {state: Pending}
