# Spark and Flink are sized by their settings, and a TrainJob outlives its runtime's edit.
racks: {b0-r0: 6}
objects:
- apiVersion: sparkoperator.k8s.io/v1beta2
  kind: SparkApplication
  metadata: {name: spark}
  spec:
    sparkConf:
      spark.kubernetes.scheduler.name: muster
      spark.executor.instances: "3"
      spark.executor.resource.gpu.amount: "4"
      spark.executor.resource.gpu.vendor: nvidia.com
    driver: {}
    executor: {}
- &flink
  apiVersion: flink.apache.org/v1beta1
  kind: FlinkDeployment
  metadata: {name: flink}
  spec: &flink_spec
    mode: standalone
    podTemplate: {spec: {schedulerName: muster}}
    flinkConfiguration: {taskmanager: {numberOfTaskSlots: 2, memory: {process.size: 2g}}}
    job: {parallelism: 7}
- {<<: *flink, metadata: {name: too-wide}, spec: {<<: *flink_spec, taskManager: {resources: {limits: {cpu: 97}}}}}
- &runtime
  apiVersion: trainer.kubeflow.org/v1alpha1
  kind: ClusterTrainingRuntime
  metadata: {name: torch}
  spec: &runtime_spec
    mlPolicy: {numNodes: 2}
    template:
      spec:
        replicatedJobs:
        - name: node
          template:
            metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}}
            spec: *a_node
- &train
  apiVersion: trainer.kubeflow.org/v1alpha1
  kind: TrainJob
  metadata: {name: early}
  spec: {runtimeRef: {name: torch}}
- <<: *runtime
  metadata: {name: torch, annotations: {muster.dev/submit-at: 1m}}
  spec: {<<: *runtime_spec, mlPolicy: {numNodes: 1}}
- {<<: *train, metadata: {name: late, annotations: {muster.dev/submit-at: 2m}}}
expect:
  spark: {started: 0s, size: 4}
  flink: {started: 0s, size: 5}
  too-wide: {state: Pending}
  early: {started: 0s, evictions: 0, size: 2}
  late: {started: 2m, size: 1}
