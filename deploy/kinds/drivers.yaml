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
  - at: spec.executor
    replicas: [instances, $.spec.dynamicAllocation.initialExecutors, $.spec.dynamicAllocation.minExecutors]
    optional: true
    nameLabel: spark-role
- kind: JobKind
  name: FlinkDeployment
  group: flink.apache.org
  versions: v1beta1
  builder: Flink
  resizes: true
  succeeded: []
  failed: []
  nameLabel: app
  labels: {type: flink-native-kubernetes}
  foundByLabel: true
  roles:
  - {at: spec.jobManager, replicas: replicas, nameLabel: component}
  - {at: spec.taskManager, replicas: replicas, optional: true, nameLabel: component}
