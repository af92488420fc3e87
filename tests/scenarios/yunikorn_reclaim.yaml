# A guarantee is taken back from a gang, though that leaves the gang's queue below its own.
racks: {b0-r0: 2}
settings: {schedulerNames: [yunikorn]}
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
          - {name: a, resources: {guaranteed: {nvidia.com/gpu: 8}}}
          - {name: b, resources: {guaranteed: {nvidia.com/gpu: 8}}}
- <<: *job
  metadata: {name: borrower}
  spec:
    <<: *two
    template:
      metadata:
        annotations:
          yunikorn.apache.org/app-id: borrower
          yunikorn.apache.org/queue: root.b
          yunikorn.apache.org/task-group-name: all
          yunikorn.apache.org/task-groups: '[{"name": "all", "minMember": 2, "minResource": {"nvidia.com/gpu": 8}}]'
          yunikorn.apache.org/schedulingPolicyParameters: gangSchedulingStyle=Hard placeholderTimeoutInSeconds=864000
      spec: *by_yunikorn
- <<: *job
  metadata: {name: back, annotations: {muster.dev/submit-at: 1m}}
  spec: {template: {metadata: {annotations: {yunikorn.apache.org/app-id: back, yunikorn.apache.org/queue: root.a}}, spec: *by_yunikorn}}
earlier:
  10m:
    borrower: {evictions: 1}
expect:
  back: {started: 2m}
