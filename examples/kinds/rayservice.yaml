# A cluster that serves a model.
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: rayservice
  labels: {kueue.x-k8s.io/queue-name: team}
  annotations: {muster.dev/runs-for: 10m}
spec:
  rayClusterConfig:
    headGroupSpec:
      template:
        spec:
          containers:
          - {name: ray, image: example.com/app:1, resources: {limits: {cpu: 2}}}
    workerGroupSpecs:
    - groupName: gpu
      replicas: 2
      template:
        spec:
          containers:
          - {name: ray, image: example.com/app:1, resources: {limits: {nvidia.com/gpu: 8}}}
