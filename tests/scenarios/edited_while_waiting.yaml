# A framework's pods are made larger while it waits. It starts whole, with the new size.
racks: {b0-r0: 2}
objects:
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: any}}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: team}
  spec:
    namespaceSelector: {}
    resourceGroups:
    - coveredResources: [nvidia.com/gpu]
      flavors: [{name: any, resources: [{name: nvidia.com/gpu, nominalQuota: 16}]}]
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: team}, spec: {clusterQueue: team}}
- <<: *job
  metadata: {name: first, labels: &queued {kueue.x-k8s.io/queue-name: team}, annotations: {muster.dev/runs-for: 10m}}
  spec: {<<: *two, template: {spec: *whole}}
- &training
  apiVersion: kubeflow.org/v1
  kind: PyTorchJob
  metadata: {name: grown, labels: *queued, annotations: {muster.dev/submit-at: 1m}}
  spec: {pytorchReplicaSpecs: {Worker: {replicas: 2, template: {spec: *half}}}}
- <<: *training
  metadata: {name: grown, labels: *queued, annotations: {muster.dev/submit-at: 2m}}
  spec: {pytorchReplicaSpecs: {Worker: {replicas: 2, template: {spec: *whole}}}}
expect:
  grown: {state: Running, started: 10m, size: 2, evictions: 0}
