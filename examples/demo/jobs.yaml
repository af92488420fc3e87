# Six nodes in one block.
apiVersion: batch/v1
kind: Job
metadata:
  name: pretrain
spec:
  completionMode: Indexed
  completions: 6
  parallelism: 6
  template:
    metadata:
      annotations:
        kueue.x-k8s.io/podset-required-topology: example.com/block
    spec:
      schedulerName: muster
      restartPolicy: Never
      containers:
      - {name: main, image: example.com/train:1, resources: {limits: {nvidia.com/gpu: 8}}}
---
# A whole rack, for an hour.
apiVersion: batch/v1
kind: Job
metadata:
  name: ablation
  annotations:
    muster.dev/submit-at: 5m
    muster.dev/runs-for: 1h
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
      - {name: main, image: example.com/train:1, resources: {limits: {nvidia.com/gpu: 8}}}
---
# Another whole rack.
apiVersion: batch/v1
kind: Job
metadata:
  name: finetune
  annotations:
    muster.dev/submit-at: 10m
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
      - {name: main, image: example.com/train:1, resources: {limits: {nvidia.com/gpu: 8}}}
---
# Ten GPUs in small pods. They wait until the hour is over.
apiVersion: batch/v1
kind: Job
metadata:
  name: evaluate
  annotations:
    muster.dev/submit-at: 15m
spec:
  completionMode: Indexed
  completions: 5
  parallelism: 5
  template:
    metadata:
      annotations:
        kueue.x-k8s.io/podset-preferred-topology: example.com/rack
    spec:
      schedulerName: muster
      restartPolicy: Never
      containers:
      - {name: main, image: example.com/train:1, resources: {limits: {nvidia.com/gpu: 2}}}
---
# No rack has four nodes left for it.
apiVersion: batch/v1
kind: Job
metadata:
  name: distill
  annotations:
    muster.dev/submit-at: 20m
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
      - {name: main, image: example.com/train:1, resources: {limits: {nvidia.com/gpu: 8}}}
