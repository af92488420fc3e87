# Two replicas, each a gang of a leader and a worker in one rack.
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata:
  name: leaderworkerset
  labels: {kueue.x-k8s.io/queue-name: team}
  annotations:
    muster.dev/runs-for: 10m
    leaderworkerset.sigs.k8s.io/exclusive-topology: example.com/rack
spec:
  replicas: 2
  leaderWorkerTemplate:
    size: 2
    workerTemplate:
      spec:
        containers:
        - {name: main, image: example.com/app:1, resources: {limits: {nvidia.com/gpu: 8}}}
