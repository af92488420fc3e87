# An MPI job in a Volcano queue. Run Muster with --scheduler-names=volcano.
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: research}
spec: {weight: 2, capability: {nvidia.com/gpu: 32}}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: mpi}
spec:
  queue: research
  plugins: {mpi: [], env: []}
  policies: [{event: PodEvicted, action: RestartJob}]
  tasks:
  - name: master
    replicas: 1
    dependsOn: {name: [worker]}
    policies: [{event: TaskCompleted, action: CompleteJob}]
    template:
      metadata: {labels: {app: mpi}}
      spec:
        restartPolicy: Never
        containers: [{name: main, image: example.com/mpi:1, resources: {limits: {cpu: 1}}}]
  - name: worker
    replicas: 2
    template:
      metadata: {labels: {app: mpi}}
      spec:
        restartPolicy: Never
        containers: [{name: main, image: example.com/mpi:1, resources: {limits: {nvidia.com/gpu: 8}}}]
