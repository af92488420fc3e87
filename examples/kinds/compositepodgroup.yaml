# Prefill and decode start together, in one block.
- apiVersion: scheduling.k8s.io/v1alpha3
  kind: CompositePodGroup
  metadata: {name: compositepodgroup, annotations: {muster.dev/runs-for: 10m}}
  spec:
    workloadRef: {workloadName: model, templateName: whole}
    schedulingPolicy: {gang: {minGroupCount: 2}}
    schedulingConstraints: {topology: [{key: example.com/block}]}
- &group
  apiVersion: scheduling.k8s.io/v1alpha3
  kind: PodGroup
  metadata: {name: prefill}
  spec:
    workloadRef: {workloadName: model, templateName: stage}
    parentCompositePodGroupName: compositepodgroup
    schedulingPolicy: {gang: {minCount: 1}}
- {<<: *group, metadata: {name: decode}}
- &pod
  apiVersion: v1
  kind: Pod
  metadata: {name: prefill-0}
  spec: &spec
    schedulerName: muster
    schedulingGroup: {podGroupName: prefill}
    containers: [{name: main, image: example.com/app:1, resources: {limits: {nvidia.com/gpu: 8}}}]
- {<<: *pod, metadata: {name: decode-0}, spec: {<<: *spec, schedulingGroup: {podGroupName: decode}}}
