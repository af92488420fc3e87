# Four workers in one rack.
apiVersion: kubeflow.org/v1
kind: JAXJob
metadata:
  name: jaxjob
  labels: {kueue.x-k8s.io/queue-name: team}
  annotations: {muster.dev/runs-for: 10m}
spec:
  jaxReplicaSpecs:
    Worker:
      replicas: 4
      template:
        metadata:
          annotations: {kueue.x-k8s.io/podset-required-topology: example.com/rack}
        spec:
          containers:
          - {name: jax, image: example.com/app:1, resources: {limits: {nvidia.com/gpu: 8}}}
