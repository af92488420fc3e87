# Two parameter servers and two workers.
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  name: tfjob
  labels: {kueue.x-k8s.io/queue-name: team}
  annotations: {muster.dev/runs-for: 10m}
spec:
  tfReplicaSpecs:
    PS:
      replicas: 2
      template:
        spec:
          containers:
          - {name: tensorflow, image: example.com/app:1, resources: {limits: {cpu: 8}}}
    Worker:
      replicas: 2
      template:
        metadata:
          annotations: {kueue.x-k8s.io/podset-required-topology: example.com/rack}
        spec:
          containers:
          - {name: tensorflow, image: example.com/app:1, resources: {limits: {nvidia.com/gpu: 8}}}
