# A coordinator, and two replicas of three workers, each replica in a rack.
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: jobset
  labels: {kueue.x-k8s.io/queue-name: team}
  annotations: {muster.dev/runs-for: 10m}
spec:
  replicatedJobs:
  - name: coordinator
    template:
      spec:
        template:
          spec:
            containers:
            - {name: main, image: example.com/app:1, resources: {limits: {cpu: 4}}}
  - name: workers
    replicas: 2
    template:
      spec:
        completions: 3
        parallelism: 3
        template:
          metadata:
            annotations: {kueue.x-k8s.io/podset-slice-required-topology: example.com/rack}
          spec:
            containers:
            - {name: main, image: example.com/app:1, resources: {limits: {nvidia.com/gpu: 8}}}
