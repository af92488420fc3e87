# An object of the kind that config.yaml describes.
apiVersion: example.com/v1
kind: Sweep
metadata:
  name: sweep
  labels: {kueue.x-k8s.io/queue-name: team}
  annotations: {muster.dev/runs-for: 10m}
spec:
  pools:
  - name: trials
    count: 3
    pod:
      spec:
        containers:
        - {name: main, image: example.com/app:1, resources: {limits: {nvidia.com/gpu: 8}}}
