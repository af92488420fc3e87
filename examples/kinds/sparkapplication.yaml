# The driver starts only when there is room for its executors too.
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata:
  name: sparkapplication
  labels: {kueue.x-k8s.io/queue-name: team}
  annotations: {muster.dev/runs-for: 10m}
spec:
  type: Python
  mode: cluster
  image: example.com/spark:4
  mainApplicationFile: local:///app/main.py
  sparkVersion: 4.0.0
  driver: {cores: 1, memory: 2g}
  executor: {instances: 4, cores: 4, memory: 8g}
