# A JobSet is charged for one step at a time, and its next step goes before work that came later.
racks: {b0-r0: 4}
objects:
- *gpu_flavor
- *queue_a
- *lq_a
- <<: *jobset
  metadata: {name: steps, labels: *in_a, annotations: {muster.dev/runs-for: 10m}}
  spec:
    replicatedJobs:
    - &fetch {name: fetch, template: {spec: *a_node}}
    - &train {name: train, dependsOn: [{name: fetch, status: Complete}], template: {spec: {<<: [*four, *a_node]}}}
    - {name: export, dependsOn: [{name: train, status: Complete}], template: {spec: *a_node}}
- <<: *job
  metadata: {name: beside, labels: *in_a, annotations: {muster.dev/submit-at: 1m, muster.dev/runs-for: 5m}}
  spec: {<<: [*three, *one_node]}
- <<: *job
  metadata: {name: later, labels: *in_a, annotations: {muster.dev/submit-at: 2m, muster.dev/runs-for: 1h}}
  spec: {<<: [*four, *one_node]}
- <<: *jobset
  metadata: {name: too-large, labels: *in_a}
  spec: {replicatedJobs: [*fetch, {<<: *train, replicas: 2}]}
earlier:
  5m: {steps: {state: Running, size: 1}, beside: {started: 1m}}
  15m: {steps: {state: Running, evictions: 0}, later: {state: Pending}}
expect:
  steps: {state: Finished, finished: 30m, evictions: 0}
  later: {started: 30m}
  too-large:
    size: 0
    reason: >-
      its later step train could not start even if all other work ended: in the flavor gpu,
      needs 64 of nvidia.com/gpu, and the queue a can never have over 32
