# A master and two workers, with no GPU.
apiVersion: kubeflow.org/v1
kind: XGBoostJob
metadata:
  name: xgboostjob
  labels: {kueue.x-k8s.io/queue-name: team}
  annotations: {muster.dev/runs-for: 10m}
spec:
  xgbReplicaSpecs:
    Master:
      replicas: 1
      template:
        spec:
          containers:
          - {name: xgboost, image: example.com/app:1, resources: {limits: {cpu: 16}}}
    Worker:
      replicas: 2
      template:
        metadata:
          annotations: {kueue.x-k8s.io/podset-required-topology: example.com/rack}
        spec:
          containers:
          - {name: xgboost, image: example.com/app:1, resources: {limits: {cpu: 16}}}
