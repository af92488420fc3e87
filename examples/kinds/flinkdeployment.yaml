# A job manager, and the two task managers that 8 tasks need.
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: flinkdeployment
  labels: {kueue.x-k8s.io/queue-name: team}
  annotations: {muster.dev/runs-for: 10m}
spec:
  image: example.com/flink:2
  flinkVersion: v2_0
  flinkConfiguration: {taskmanager.numberOfTaskSlots: "4"}
  jobManager: {resource: {cpu: 1, memory: 2048m}}
  taskManager: {resource: {cpu: 4, memory: 8g}}
  job: {jarURI: "local:///app/job.jar", parallelism: 8}
