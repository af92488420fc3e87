# A gang for the queue `fleet`, as `muster sandbox --clusters 3` and examples/fleet.yaml have it.
# It runs in the worker that can start it soonest.
apiVersion: batch/v1
kind: Job
metadata:
  generateName: train-
  labels: {kueue.x-k8s.io/queue-name: fleet}
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  template:
    metadata:
      annotations: {kueue.x-k8s.io/podset-required-topology: example.com/rack}
    spec:
      restartPolicy: Never
      containers:
      - {name: main, image: example.com/train:1, resources: {limits: {nvidia.com/gpu: 8}}}
