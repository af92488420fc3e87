# A group ends as the Job that makes its pods does, and its successes count for its minimum.
racks: {b0-r0: 2}
objects:
- {<<: *pod_group, metadata: {name: group}, spec: {schedulingPolicy: {gang: {minCount: 2}}}}
- <<: *job
  metadata: {name: waves, annotations: {muster.dev/runs-for: 10m}}
  spec: {completions: 5, parallelism: 2, template: {spec: {<<: *whole, schedulingGroup: {podGroupName: group}}}}
expect:
  group: {state: Finished, finished: 30m}
