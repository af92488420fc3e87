# Data-parallel training on 32 nodes. docs/planning.md has the command that compares placements.
apiVersion: batch/v1
kind: Job
metadata:
  name: train
  annotations:
    muster.dev/runs-for: 10h
spec:
  completionMode: Indexed
  completions: 32
  parallelism: 32
  template:
    spec:
      schedulerName: muster
      restartPolicy: Never
      containers:
      - name: train
        image: example.com/train
        resources:
          limits: {nvidia.com/gpu: 8}
