# A cluster for one program. KubeRay suspends only a RayJob that shuts its cluster down.
# Its fourth pod is the submitter, which KubeRay adds once the cluster is ready.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: rayjob
  labels: {kueue.x-k8s.io/queue-name: team}
  annotations: {muster.dev/runs-for: 10m}
spec:
  entrypoint: python train.py
  shutdownAfterJobFinishes: true
  rayClusterSpec:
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
