# Work whose PriorityClass has `preemptionPolicy: Never` evicts nothing, by priority or for its quota.
# The last pod has a lower class without that policy, and does.
racks: {b0-r0: 1}
settings: {schedulerNames: [volcano], volcano: {preempt: true}}
objects:
- *urgent_class
- {<<: *urgent_class, metadata: {name: patient}, value: 200, preemptionPolicy: Never}
- {<<: *volcano_queue, metadata: {name: owner}, spec: {deserved: {nvidia.com/gpu: 8}}}
- {<<: *volcano_job, metadata: {name: low}, spec: {tasks: [*task]}}
- <<: *volcano_job
  metadata: {name: same-queue, annotations: &at_1m {muster.dev/submit-at: 1m}}
  spec: {priorityClassName: patient, tasks: [*task]}
- {<<: *volcano_job, metadata: {name: deserving, annotations: *at_1m}, spec: {queue: owner, priorityClassName: patient, tasks: [*task]}}
- {<<: *pod, metadata: {name: unqueued, annotations: *at_1m}, spec: {<<: *whole, priorityClassName: patient}}
- {<<: *pod, metadata: {name: impatient, annotations: {muster.dev/submit-at: 5m}}, spec: {<<: *whole, priorityClassName: urgent}}
earlier:
  4m:
    low: {state: Running, evictions: 0}
    same-queue: {state: Pending}
    deserving: {state: Pending}
    unqueued: {state: Pending}
expect:
  low: {evictions: 1}
