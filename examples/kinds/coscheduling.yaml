# A gang of two, within its namespace's ElasticQuota.
- apiVersion: scheduling.x-k8s.io/v1alpha1
  kind: ElasticQuota
  metadata: {name: default}
  spec: {min: {nvidia.com/gpu: 16}, max: {nvidia.com/gpu: 32}}
- apiVersion: scheduling.x-k8s.io/v1alpha1
  kind: PodGroup
  metadata: {name: coscheduling, annotations: {muster.dev/runs-for: 10m}}
  spec: {minMember: 2}
- &pod
  apiVersion: v1
  kind: Pod
  metadata: {name: member-0, labels: {scheduling.x-k8s.io/pod-group: coscheduling}}
  spec: &spec
    schedulerName: muster
    containers: [{name: main, image: example.com/app:1, resources: {limits: {nvidia.com/gpu: 8}}}]
- {<<: *pod, metadata: {name: member-1, labels: {scheduling.x-k8s.io/pod-group: coscheduling}}}
