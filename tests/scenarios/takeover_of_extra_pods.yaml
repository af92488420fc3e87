# Version 1 kept a Workload for each pod above a minimum. Such a pod runs on, and is charged once.
racks: {b0-r0: 4}
objects:
- *gpu_flavor
- *queue_a
- *lq_a
- <<: *pytorch
  metadata: {name: train, uid: u1, labels: *in_a, creationTimestamp: "2026-01-01T00:00:00Z"}
  spec: {elasticPolicy: {minReplicas: 1}, pytorchReplicaSpecs: {Worker: {<<: *a_node, replicas: 2}}}
- &worker
  <<: *pod
  metadata:
    name: train-worker-0
    uid: p0
    labels: &role {training.kubeflow.org/job-name: train, training.kubeflow.org/replica-type: worker, training.kubeflow.org/replica-index: "0"}
    ownerReferences: &owner [{<<: *pytorch, name: train, uid: u1, controller: true}]
  spec: {<<: *whole, nodeName: b0-r0-n2}
  status: {phase: Running}
- <<: *worker
  metadata: {name: train-worker-1, uid: p1, labels: {<<: *role, training.kubeflow.org/replica-index: "1"}, ownerReferences: *owner}
  spec: {<<: *whole, nodeName: b0-r0-n3}
- &stored
  <<: *kueue
  kind: Workload
  metadata: {name: pytorchjob-train-1a2b3, uid: w0, ownerReferences: *owner}
  spec: {queueName: a, podSets: [{name: worker, count: 1, template: {spec: *whole}}]}
  status:
    admission:
      clusterQueue: a
      podSetAssignments: [{name: worker, count: 1, flavors: {nvidia.com/gpu: gpu}, resourceUsage: {nvidia.com/gpu: 8}}]
    conditions: [{type: QuotaReserved, status: "True"}, {type: Admitted, status: "True"}]
- <<: *stored
  metadata: {name: pod-train-worker-1-4c5d6, uid: w1, ownerReferences: [{<<: *pod, name: train-worker-1, uid: p1, controller: true}]}
- {<<: *job, metadata: {name: next, labels: *in_a, annotations: *after_1m}, spec: *two_nodes}
expect:
  train: {state: Running, evictions: 0, nodes: [b0-r0-n2, b0-r0-n3]}
  next: {state: Running, started: 1m}
