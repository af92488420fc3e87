- kind: JobKind
  name: SparkApplication
  group: sparkoperator.k8s.io
  versions: v1beta2
  builder: Spark
  suspend: spec.suspend
  resizes: true
  succeeded: status.applicationState.state=COMPLETED
  failed: status.applicationState.state=FAILED
  nameLabel: sparkoperator.k8s.io/app-name
  foundByLabel: true
  roles:
  - {at: spec.driver, nameLabel: spark-role}
  - {at: spec.executor, optional: true, nameLabel: spark-role}
- kind: JobKind
  name: FlinkDeployment
  group: flink.apache.org
  versions: v1beta1
  builder: Flink
  resizes: true
  succeeded: []
  failed: []
  nameLabel: app
  labels: {type: flink-native-kubernetes|flink-standalone-kubernetes}
  foundByLabel: true
  roles:
  - {at: spec, name: jobmanager, nameLabel: component}
  - {at: spec, name: taskmanager, optional: true, nameLabel: component}
