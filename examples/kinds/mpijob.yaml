# The launcher comes once its workers are ready, and its room is held until then.
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: mpijob
  labels: {kueue.x-k8s.io/queue-name: team}
  annotations: {muster.dev/runs-for: 10m}
spec:
  launcherCreationPolicy: WaitForWorkersReady
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      template:
        spec:
          containers:
          - {name: mpi, image: example.com/app:1, resources: {limits: {cpu: 1}}}
    Worker:
      replicas: 2
      template:
        metadata:
          annotations: {kueue.x-k8s.io/podset-required-topology: example.com/rack}
        spec:
          containers:
          - {name: mpi, image: example.com/app:1, resources: {limits: {nvidia.com/gpu: 8}}}
