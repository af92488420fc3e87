# Admitted whole. Room is held while its pods come one by one.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: statefulset
  labels: {kueue.x-k8s.io/queue-name: team}
  annotations: {muster.dev/runs-for: 10m}
spec:
  replicas: 3
  selector: {matchLabels: {app: statefulset}}
  template:
    metadata:
      labels: {app: statefulset}
    spec:
      containers:
      - {name: main, image: example.com/app:1, resources: {limits: {nvidia.com/gpu: 2}}}
