# Room for task groups is held with no placeholders. The timeout runs only once a part would fit.
racks: {b0-r0: 3}
settings: {schedulerNames: [yunikorn]}
groups:
- &spark '[{"name": "driver", "minMember": 1, "minResource": {"nvidia.com/gpu": 8}},
           {"Name": "executor", "minMember": 2, "minResource": {"nvidia.com/gpu": "8"}}]'
- &vast '[{"name": "all", "minMember": 9, "minResource": {"nvidia.com/gpu": 8}}]'
objects:
- {<<: *pod, metadata: {name: driver, labels: {applicationId: spark}, annotations: {yunikorn.apache.org/task-group-name: driver, yunikorn.apache.org/task-groups: *spark, yunikorn.apache.org/schedulingPolicyParameters: placeholderTimeoutInSeconds=600}}, spec: *by_yunikorn}
- {<<: *pod, metadata: {name: executor, labels: {applicationId: spark}, annotations: {yunikorn.apache.org/task-group-name: executor, muster.dev/submit-at: 2m}}, spec: *by_yunikorn}
- {<<: *pod, metadata: {name: soft-0, labels: {applicationId: soft}, annotations: {yunikorn.apache.org/task-group-name: all, yunikorn.apache.org/task-groups: *vast, yunikorn.apache.org/schedulingPolicyParameters: placeholderTimeoutInSeconds=120, muster.dev/submit-at: 1m}}, spec: *by_yunikorn}
- {<<: *pod, metadata: {name: hard-0, labels: {applicationId: hard}, annotations: {yunikorn.apache.org/task-group-name: all, yunikorn.apache.org/task-groups: *vast, yunikorn.apache.org/schedulingPolicyParameters: placeholderTimeoutInSeconds=60 gangSchedulingStyle=Hard, muster.dev/submit-at: 1m}}, spec: *by_yunikorn}
- {<<: *pod, metadata: {name: broken-0, labels: {applicationId: broken}, annotations: {yunikorn.apache.org/task-group-name: all, yunikorn.apache.org/task-groups: '[{"name": "all"}]'}}, spec: *by_yunikorn}
earlier:
  9m:
    spark: {kind: PodGroup, size: 2}
    hard: {state: Pending}
expect:
  hard: {state: Failed, finished: 669s, reason: found no room for all its task groups within 1m}
  soft: {started: 729s, size: 1}
  broken: {state: Failed, reason: "its task groups cannot be read: minMember is missing"}
