# Two workers in one rack. While it runs it may be given more.
apiVersion: batch/v1
kind: Job
metadata:
  name: job
  labels: {kueue.x-k8s.io/queue-name: team}
  annotations: {muster.dev/runs-for: 10m, kueue.x-k8s.io/elastic-job: "true"}
spec:
  completionMode: Indexed
  completions: 2
  parallelism: 2
  template:
    metadata:
      annotations: {kueue.x-k8s.io/podset-required-topology: example.com/rack}
    spec:
      restartPolicy: Never
      containers:
      - {name: main, image: example.com/app:1, resources: {limits: {nvidia.com/gpu: 8}}}
