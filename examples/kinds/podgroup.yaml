# Two pods must start together in one rack. The third joins them there if there is room.
- apiVersion: scheduling.k8s.io/v1beta1
  kind: PodGroup
  metadata: {name: podgroup, annotations: {muster.dev/runs-for: 10m}}
  spec:
    schedulingPolicy: {gang: {minCount: 2}}
    schedulingConstraints: {topology: [{key: example.com/rack}]}
- &pod
  apiVersion: v1
  kind: Pod
  metadata: {name: worker-0}
  spec: &spec
    schedulerName: muster
    schedulingGroup: {podGroupName: podgroup}
    containers: [{name: main, image: example.com/app:1, resources: {limits: {nvidia.com/gpu: 8}}}]
- {<<: *pod, metadata: {name: worker-1}}
- {<<: *pod, metadata: {name: worker-2}}
