# Policies, commands and dependencies.
racks: {b0-r0: 12}
settings: {schedulerNames: [volcano]}
objects:
- <<: *volcano_job
  metadata: {name: retried}
  spec: {maxRetry: 2, policies: [{event: PodFailed, action: RestartJob}], tasks: [{<<: *task, replicas: 2}]}
- &failure
  <<: *pod
  metadata: {name: retried-work-0, annotations: {muster.dev/submit-at: 1m}}
  spec: *bare
  status: {phase: Failed, containerStatuses: [{state: {terminated: {exitCode: 3}}}]}
- {<<: *failure, metadata: {name: retried-work-1, annotations: {muster.dev/submit-at: 5m}}}
- <<: *volcano_job
  metadata: {name: mended, annotations: {muster.dev/runs-for: 10m}}
  spec:
    policies: [{event: "*", action: TerminateJob}]
    tasks: [{<<: *task, replicas: 2, policies: [{exitCode: 3, action: RestartPod}, {event: TaskCompleted, action: CompleteJob}]}]
- {<<: *failure, metadata: {name: mended-work-1, annotations: {muster.dev/submit-at: 1m}}}
- {<<: *volcano_job, metadata: {name: paused}, spec: {tasks: [*task]}}
- &command
  apiVersion: bus.volcano.sh/v1alpha1
  kind: Command
  metadata: {name: stop, annotations: {muster.dev/submit-at: 1m}}
  action: AbortJob
  target: {<<: *volcano_job, name: paused}
- {<<: *command, metadata: {name: go, annotations: {muster.dev/submit-at: 5m}}, action: ResumeJob}
- <<: *volcano_job
  metadata: {name: ordered, annotations: {muster.dev/runs-for: 1m}}
  spec: {ttlSecondsAfterFinished: 5, tasks: [{<<: *task, name: last, dependsOn: {name: [work]}}, *task]}
- {<<: *volcano_job, metadata: {name: round}, spec: {tasks: [{<<: *task, dependsOn: {name: [work]}}]}}
- {<<: *volcano_job, metadata: {name: unmended, annotations: {muster.dev/runs-for: 20m}}, spec: {tasks: [{<<: *task, replicas: 2}]}}
- {<<: *failure, metadata: {name: unmended-work-0, annotations: {muster.dev/submit-at: 1m}}}
earlier:
  3m:
    retried: {state: Running, started: 90s}
    paused: {state: Pending, reason: is suspended}
expect:
  retried: {state: Failed, finished: 5m, reason: "has no retries left: retried after PodFailed of retried-work-1"}
  mended: {state: Finished, size: 2}
  paused: {state: Running, started: 5m}
  ordered: {state: Finished, finished: 1m, size: 2}
  round: {state: Failed, reason: work depends on tasks that form a cycle}
  unmended: {state: Failed, finished: 20m, reason: too few pods of work succeeded}
