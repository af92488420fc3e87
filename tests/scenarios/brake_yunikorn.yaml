# A gang's timeout does not run while it is a pause that keeps it waiting.
racks: {b0-r0: 2}
settings: {schedulerNames: [yunikorn]}
objects:
- {<<: *brake, data: {admissions: Paused}}
- {<<: *brake, metadata: {<<: *of_brake, annotations: {muster.dev/submit-at: 1h}}}
- <<: *pod
  metadata:
    name: hard-0
    labels: {applicationId: hard}
    annotations:
      yunikorn.apache.org/task-group-name: all
      yunikorn.apache.org/task-groups: '[{"name": "all", "minMember": 2, "minResource": {"nvidia.com/gpu": 8}}]'
      yunikorn.apache.org/schedulingPolicyParameters: placeholderTimeoutInSeconds=60 gangSchedulingStyle=Hard
  spec: *by_yunikorn
expect:
  hard: {state: Running, started: 1h}
