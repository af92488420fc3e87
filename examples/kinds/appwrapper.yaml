# A pod and a Job that start together.
apiVersion: workload.codeflare.dev/v1beta2
kind: AppWrapper
metadata:
  name: appwrapper
  labels: {kueue.x-k8s.io/queue-name: team}
  annotations: {muster.dev/runs-for: 10m}
spec:
  components:
  - template:
      apiVersion: v1
      kind: Pod
      metadata: {name: store}
      spec:
        containers:
        - {name: main, image: example.com/app:1, resources: {limits: {cpu: 2}}}
  - template:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: learn}
      spec:
        completions: 2
        parallelism: 2
        template:
          spec:
            restartPolicy: Never
            containers:
            - {name: main, image: example.com/app:1, resources: {limits: {nvidia.com/gpu: 8}}}
