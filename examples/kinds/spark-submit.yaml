# The pods that spark-submit and its driver make, with the settings that docs/kinds.md gives.
- apiVersion: v1
  kind: Pod
  metadata:
    name: spark-submit
    labels: {spark-role: driver, kueue.x-k8s.io/queue-name: team}
    annotations: {muster.dev/followers: "2", muster.dev/follower-requests: cpu=4, muster.dev/runs-for: 10m}
  spec:
    containers: [{name: spark, image: example.com/spark:4, resources: {requests: {cpu: 1}}}]
- &executor
  apiVersion: v1
  kind: Pod
  metadata: &metadata
    name: spark-submit-exec-1
    labels: {spark-role: executor}
    annotations: {muster.dev/submit-at: 30s}
    ownerReferences: [{apiVersion: v1, kind: Pod, name: spark-submit, controller: true}]
  spec:
    schedulerName: muster
    containers: [{name: spark, image: example.com/spark:4, resources: {requests: {cpu: 4}}}]
- {<<: *executor, metadata: {<<: *metadata, name: spark-submit-exec-2}}
