# Four pods of 8 GPUs, all in one rack or none at all. It fits the sandbox's cluster.
apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  template:
    metadata:
      annotations:
        kueue.x-k8s.io/podset-required-topology: example.com/rack
    spec:
      schedulerName: muster
      restartPolicy: Never
      containers:
      - name: main
        image: example.com/train:1
        resources:
          limits:
            nvidia.com/gpu: 8
