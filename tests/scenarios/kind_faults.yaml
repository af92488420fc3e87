# Each fault is named, and harms only its own workload.
racks: {b0-r0: 2}
objects:
- &composite
  apiVersion: scheduling.k8s.io/v1alpha3
  kind: CompositePodGroup
  metadata: {name: hen}
  spec: {schedulingPolicy: {basic: {}}, parentCompositePodGroupName: egg}
- {<<: *composite, metadata: {name: egg}, spec: {schedulingPolicy: {basic: {}}, parentCompositePodGroupName: hen}}
- {<<: *pod_group, metadata: {name: round}, spec: {schedulingPolicy: {basic: {}}, parentCompositePodGroupName: hen}}
- {<<: *pod, metadata: {name: round-0}, spec: {<<: *small, schedulingGroup: {podGroupName: round}}}
- {<<: *pod_group, metadata: {name: mixed}, spec: {schedulingPolicy: {gang: {minCount: 2}}}}
- {<<: *pod, metadata: {name: mixed-0}, spec: {<<: *small, schedulingGroup: {podGroupName: mixed}}}
- {<<: *pod, metadata: {name: mixed-1}, spec: {<<: *small, schedulingGroup: {podGroupName: mixed}, schedulerName: other}}
- {<<: *pod_group, metadata: {name: vague}, spec: {schedulingPolicy: {}}}
- {<<: *pod, metadata: {name: vague-0}, spec: {<<: *small, schedulingGroup: {podGroupName: vague}}}
- {<<: *pod, metadata: {name: alone, labels: {scheduling.x-k8s.io/pod-group: nowhere}}, spec: *small}
- apiVersion: trainer.kubeflow.org/v1alpha1
  kind: TrainJob
  metadata: {name: no-runtime, labels: *in_a}
  spec: {runtimeRef: {name: torch}}
- <<: *jobset
  metadata: {name: twins, labels: *in_a}
  spec: {replicatedJobs: [&role {name: work, template: {spec: *a_node}}, *role]}
- <<: *jobset
  metadata: {name: vast, labels: *in_a}
  spec: {replicatedJobs: [{name: work, replicas: 100000, template: {spec: {<<: *a_node, parallelism: 100000}}}]}
- <<: *pod
  metadata:
    name: orphan
    ownerReferences: [{apiVersion: kubeflow.org/v1, kind: PyTorchJob, name: gone, controller: true}]
  spec: *small
- {<<: *pytorch, metadata: {name: sound}, spec: {pytorchReplicaSpecs: {Worker: *a_node}}}
expect:
  round: {reason: "the groups above it form a cycle, or are over 4 deep"}
  mixed: {reason: "its pods disagree on their scheduler: mixed-0 says muster and mixed-1 says other"}
  vague: {reason: its policy must be either basic or gang}
  nowhere: {reason: "waits for its PodGroup nowhere, which does not exist"}
  no-runtime: {reason: its ClusterTrainingRuntime torch does not exist}
  twins: {reason: has two roles named work}
  vast: {reason: work has over 100000 pods}
  orphan: {started: 15s}
  sound: {started: 0s}
