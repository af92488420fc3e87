# Roles start together or not at all. The leader fits anywhere, and must leave the workers their rack.
racks: {b0-r0: 3, b0-r1: 1}
objects:
- *gpu_flavor
- {<<: *cq, metadata: {name: a}, spec: {<<: [*quota_32, *preempts]}}
- *lq_a
- *high_class
- <<: *jobset
  metadata: {name: a-too-large, labels: *in_a}
  spec:
    replicatedJobs:
    - &leader {name: leader, template: {spec: *a_node}}
    - {name: workers, replicas: 2, template: {spec: &pair {parallelism: 2, template: {spec: *half}}}}
    - {name: more, template: {spec: *a_pair}}
- <<: *jobset
  metadata: {name: b-fits, labels: *in_a, annotations: {muster.dev/runs-for: 1h}}
  spec:
    replicatedJobs:
    - *leader
    - {name: workers, template: {spec: {<<: *three, template: {metadata: {annotations: *in_rack}, spec: *whole}}}}
- <<: *pytorch
  metadata:
    name: urgent
    labels: {<<: [*in_a, *high]}
    annotations: {muster.dev/submit-at: 10m, muster.dev/runs-for: 5m}
  spec: {pytorchReplicaSpecs: {Worker: *a_node, Master: *a_node}}
- <<: *pytorch
  metadata: {name: after, annotations: {muster.dev/depends-on: b-fits}}
  spec: {pytorchReplicaSpecs: {Worker: {<<: *a_node, replicas: 2}}}
earlier:
  5m:
    b-fits: {kind: JobSet, state: Running, nodes: [b0-r1-n0, b0-r0-n0, b0-r0-n1, b0-r0-n2]}
    a-too-large: {state: Pending, nodes: []}
expect:
  urgent: {kind: PyTorchJob, started: 630s, finished: 930s, size: 2}
  b-fits: {state: Finished, evictions: 1, started: 930s, size: 4}
  after: {state: Running, started: 4530s}
