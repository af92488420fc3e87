# A pause holds new work back, with a queue or without, and so do crashes.
racks: {b0-r0: 4}
objects:
- &crashed
  <<: *brake
  data: &crashes {crashes: '{"default/poison": {"count": 2}}'}
- {<<: *brake, metadata: {<<: *of_brake, annotations: {muster.dev/submit-at: 1m}}, data: {<<: *crashes, admissions: Paused}}
- {<<: *crashed, metadata: {<<: *of_brake, annotations: {muster.dev/submit-at: 1h}}}
- *gpu_flavor
- *queue_a
- *lq_a
- {<<: *job, metadata: {name: before}, spec: *a_node}
- {<<: *job, metadata: {name: poison}, spec: *a_node}
- {<<: *job, metadata: {name: queued, labels: *in_a, annotations: &at_2m {muster.dev/submit-at: 2m}}, spec: *one_node}
- {<<: *job, metadata: {name: plain, annotations: *at_2m}, spec: *a_node}
earlier:
  59m:
    queued: {state: Pending, reason: waits while admissions are paused}
    plain: {state: Pending, reason: waits while admissions are paused}
expect:
  before: {started: 0s, evictions: 0}
  queued: {started: 1h}
  plain: {started: 1h}
  poison: {state: Pending, reason: "is set aside, as Muster crashed while it weighed this workload"}
