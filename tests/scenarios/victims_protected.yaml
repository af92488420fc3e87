# Volcano's and YuniKorn's marks protect a pod whichever scheduler it names, and one marked pod protects
# its whole gang.
racks: {b0-r0: 5}
objects:
- *gpu_flavor
- {<<: *cq, metadata: {name: a}, spec: {<<: [*quota_32, *preempts]}}
- *lq_a
- *high_class
- *urgent_class
- {<<: *job, metadata: {name: unmarked, labels: *in_a}, spec: *one_node}
- <<: *job
  metadata: {name: as-volcano, labels: *in_a}
  spec: {template: &marked {metadata: {annotations: {volcano.sh/preemptable: "false"}}, spec: *whole}}
- {<<: *pod, metadata: {name: as-yunikorn, annotations: {yunikorn.apache.org/allow-preemption: "false"}}, spec: *whole}
- {<<: *pytorch, metadata: {name: gang, labels: *in_a}, spec: {pytorchReplicaSpecs: {Master: *a_node, Worker: {template: *marked}}}}
- <<: *job
  metadata: {name: first, labels: &urgent {<<: [*in_a, *high]}, annotations: {muster.dev/submit-at: 1m}}
  spec: &classy {template: {spec: {<<: *whole, priorityClassName: urgent}}}
- {<<: *job, metadata: {name: second, labels: *urgent, annotations: &at_2m {muster.dev/submit-at: 2m}}, spec: *classy}
- {<<: *job, metadata: {name: unqueued, annotations: *at_2m}, spec: *classy}
expect:
  first: {started: 90s}
  unmarked: {state: Pending, evictions: 1}
  as-volcano: &spared {state: Running, evictions: 0}
  as-yunikorn: *spared
  gang: *spared
  second: {state: Pending}
  unqueued: {state: Pending}
