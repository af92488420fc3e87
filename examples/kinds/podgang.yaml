# Grove's operator makes the PodGang and its pods from a PodCliqueSet. Prefill and decode share a rack.
apiVersion: scheduler.grove.io/v1alpha1
kind: PodGang
metadata: {name: podgang, annotations: {muster.dev/runs-for: 10m}}
spec:
  podgroups:
  - {name: router, minReplicas: 1, podReferences: [{namespace: default, name: router-0}]}
  - {name: prefill, minReplicas: 1, podReferences: [{namespace: default, name: prefill-0}]}
  - {name: decode, minReplicas: 1, podReferences: [{namespace: default, name: decode-0}]}
  topologyConstraintGroupConfigs:
  - name: workers
    podGroupNames: [prefill, decode]
    topologyConstraint: {packConstraint: {required: example.com/rack}}
---
apiVersion: v1
kind: Pod
metadata: {name: router-0, labels: {grove.io/podgang: podgang}}
spec:
  schedulerName: muster
  containers: [{name: main, image: router, resources: {requests: {cpu: 2}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: prefill-0, labels: {grove.io/podgang: podgang}}
spec:
  schedulerName: muster
  containers: [{name: main, image: worker, resources: {limits: {nvidia.com/gpu: 8}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: decode-0, labels: {grove.io/podgang: podgang}}
spec:
  schedulerName: muster
  containers: [{name: main, image: worker, resources: {limits: {nvidia.com/gpu: 8}}}]
