# A gang of two each night. It is the Jobs that name the queue.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: cronjob
  annotations: {muster.dev/runs-for: 10m}
spec:
  schedule: "30 2 * * *"
  jobTemplate:
    metadata:
      labels: {kueue.x-k8s.io/queue-name: team}
    spec:
      completions: 2
      parallelism: 2
      template:
        spec:
          restartPolicy: Never
          containers:
          - {name: main, image: example.com/app:1, resources: {limits: {nvidia.com/gpu: 8}}}
