# Real pods need not be what their owner's template says.
racks: {b0-r0: 3}
objects:
- &torch
  <<: *pytorch
  metadata: {name: twice, uid: u1}
  spec: {pytorchReplicaSpecs: {Worker: {replicas: 1, template: {spec: *half}}}}
- &worker
  <<: *pod
  metadata: &of_twice
    name: twice-a
    labels: &first {training.kubeflow.org/replica-type: worker, training.kubeflow.org/replica-index: "0"}
    ownerReferences: [{apiVersion: kubeflow.org/v1, kind: PyTorchJob, name: twice, uid: u1, controller: true}]
  spec: *half
- {<<: *worker, metadata: {<<: *of_twice, name: twice-b}}
- {<<: *torch, metadata: {name: unranked, uid: u2}}
- <<: *worker
  metadata:
    name: unranked-a
    labels: {training.kubeflow.org/replica-type: worker}
    ownerReferences: [{apiVersion: kubeflow.org/v1, kind: PyTorchJob, name: unranked, uid: u2, controller: true}]
- {<<: *torch, metadata: {name: wider, uid: u3}}
- <<: *worker
  metadata:
    name: wider-a
    labels: *first
    ownerReferences: [{apiVersion: kubeflow.org/v1, kind: PyTorchJob, name: wider, uid: u3, controller: true}]
  spec: *whole
expect:
  twice: {nodes: [b0-r0-n0], reason: "pod twice-b: repeats the rank of the pod twice-a"}
  unranked:
    reason: "waits for its pods: 0 of 1 exist; pod unranked-a has no rank, as its label training.kubeflow.org/replica-index is missing or out of range"
  wider: {nodes: [b0-r0-n1]}
