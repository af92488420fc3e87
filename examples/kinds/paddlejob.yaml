# Two workers in collective mode.
apiVersion: kubeflow.org/v1
kind: PaddleJob
metadata:
  name: paddlejob
  labels: {kueue.x-k8s.io/queue-name: team}
  annotations: {muster.dev/runs-for: 10m}
spec:
  paddleReplicaSpecs:
    Worker:
      replicas: 2
      template:
        metadata:
          annotations: {kueue.x-k8s.io/podset-required-topology: example.com/rack}
        spec:
          containers:
          - {name: paddle, image: example.com/app:1, resources: {limits: {nvidia.com/gpu: 8}}}
