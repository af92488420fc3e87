# A queue that deserves only cores borrows the GPUs that another queue deserves.
racks: {b0-r0: 2}
settings: {schedulerNames: [volcano]}
objects:
- {<<: *volcano_queue, metadata: {name: owner}, spec: {deserved: {nvidia.com/gpu: 16}}}
- {<<: *volcano_queue, metadata: {name: cores}, spec: {deserved: {cpu: 96}}}
- {<<: *volcano_job, metadata: {name: borrower}, spec: {queue: cores, tasks: [{<<: *task, replicas: 2}]}}
- {<<: *volcano_job, metadata: {name: back, annotations: {muster.dev/submit-at: 1m}}, spec: {queue: owner, tasks: [*task]}}
expect:
  back: {started: 90s}
  borrower: {evictions: 1, state: Pending}
