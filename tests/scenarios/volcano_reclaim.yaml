# A queue takes back what it deserves, but not from one that is spared. The victim spends no retries.
racks: {b0-r0: 3}
settings: {schedulerNames: [volcano]}
objects:
- {<<: *volcano_queue, metadata: {name: owner}, spec: {deserved: {nvidia.com/gpu: 24}}}
- {<<: *volcano_queue, metadata: {name: spared}, spec: {reclaimable: false}}
- {<<: *volcano_job, metadata: {name: safe}, spec: {queue: spared, tasks: [*task]}}
- <<: *volcano_job
  metadata: {name: victim, annotations: {muster.dev/runs-for: 1h}}
  spec: {maxRetry: 1, policies: [{event: PodEvicted, action: RestartJob}], tasks: [{<<: *task, replicas: 2}]}
- <<: *volcano_job
  metadata: {name: back, annotations: {muster.dev/submit-at: 1m, muster.dev/runs-for: 1m}}
  spec: {queue: owner, tasks: [*task]}
expect:
  safe: {evictions: 0}
  back: {started: 90s, state: Finished}
  victim: {evictions: 1, started: 150s, state: Finished}
