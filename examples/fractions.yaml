# Four pods that each take half a GPU, and so share two cards. It runs in the sandbox.
apiVersion: batch/v1
kind: Job
metadata:
  name: halves
spec:
  completions: 4
  parallelism: 4
  template:
    metadata:
      annotations:
        gpu-fraction: "0.5"
    spec:
      schedulerName: muster
      restartPolicy: Never
      containers:
      - name: main
        image: example.com/serve:1
