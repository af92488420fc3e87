# Each pod is admitted by itself.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: deployment
  labels: {kueue.x-k8s.io/queue-name: team}
  annotations: {muster.dev/runs-for: 10m}
spec:
  replicas: 3
  selector: {matchLabels: {app: deployment}}
  template:
    metadata:
      labels: {app: deployment}
    spec:
      containers:
      - {name: main, image: example.com/app:1, resources: {limits: {nvidia.com/gpu: 2}}}
