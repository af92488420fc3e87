# Each is due every eight hours, and its Jobs run for ten. A Job's name ends in the minute that it is for.
racks: {b0-r0: 8}
objects:
- &cron
  apiVersion: batch.volcano.sh/v1alpha1
  kind: CronJob
  metadata: {name: allow}
  spec: &thrice
    schedule: 0 1/8 * * *
    jobTemplate:
      metadata: {annotations: {muster.dev/runs-for: 10h}}
      spec: {schedulerName: muster, tasks: [*task]}
- {<<: *cron, metadata: {name: forbid}, spec: {<<: *thrice, concurrencyPolicy: Forbid}}
- {<<: *cron, metadata: {name: late}, spec: {<<: *thrice, concurrencyPolicy: Forbid, startingDeadlineSeconds: 3600}}
- {<<: *cron, metadata: {name: replace}, spec: {<<: *thrice, concurrencyPolicy: Replace}}
- {<<: *cron, metadata: {name: paused}, spec: {<<: *thrice, suspend: true}}
- {<<: *cron, metadata: {name: paused, annotations: {muster.dev/submit-at: 12h}}}
expect:
  allow-60: {started: 1h, finished: 11h}
  allow-540: {started: 9h}
  allow-1020: {started: 17h, state: Finished}
  forbid-540: {started: 11h}
  late-1020: {started: 17h}
  replace-60: {finished: 9h, reason: was deleted}
  replace-1020: {state: Finished}
  paused-540: {started: 12h}
