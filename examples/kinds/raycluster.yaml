# It starts with one worker. The other two are added as there is room, and evicted first.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: raycluster
  labels: {kueue.x-k8s.io/queue-name: team}
  annotations: {muster.dev/runs-for: 10m}
spec:
  enableInTreeAutoscaling: true
  headGroupSpec:
    template:
      spec:
        containers:
        - {name: ray, image: example.com/app:1, resources: {limits: {cpu: 2}}}
  workerGroupSpecs:
  - groupName: gpu
    replicas: 3
    minReplicas: 1
    maxReplicas: 8
    template:
      spec:
        containers:
        - {name: ray, image: example.com/app:1, resources: {limits: {nvidia.com/gpu: 8}}}
