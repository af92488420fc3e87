- &training
  kind: JobKind
  name: PyTorchJob
  group: kubeflow.org
  versions: v1
  suspend: spec.runPolicy.suspend
  managedBy: spec.runPolicy.managedBy
  deadline: spec.runPolicy.activeDeadlineSeconds
  priorityClass: spec.runPolicy.schedulingPolicy.priorityClass
  nameLabel: training.kubeflow.org/job-name
  fixedPodNames: true
  resizes: true
  roles:
  - &replicas
    at: spec.pytorchReplicaSpecs.Master|Worker
    replicas: replicas
    minimum: $.spec.elasticPolicy.minReplicas
    maximum: $.spec.elasticPolicy.maxReplicas
    nameLabel: training.kubeflow.org/replica-type
    replicaLabel: training.kubeflow.org/replica-index
- <<: *training
  name: TFJob
  resizes: false
  roles: [{<<: *replicas, at: spec.tfReplicaSpecs.Chief|Master|PS|Worker|Evaluator}]
- <<: *training
  name: XGBoostJob
  resizes: false
  roles: [{<<: *replicas, at: spec.xgbReplicaSpecs.Master|Worker}]
- <<: *training
  name: PaddleJob
  roles: [{<<: *replicas, at: spec.paddleReplicaSpecs.Master|Worker}]
- <<: *training
  name: JAXJob
  resizes: false
  roles: [{<<: *replicas, at: spec.jaxReplicaSpecs.Worker}]
- <<: *training
  name: MPIJob
  versions: v2beta1
  roles:
  - at: spec.mpiReplicaSpecs.Launcher
    laterIf: $.spec.launcherCreationPolicy=WaitForWorkersReady
    nameLabel: training.kubeflow.org/job-role
  - at: spec.mpiReplicaSpecs.Worker
    replicas: replicas
    nameLabel: training.kubeflow.org/job-role
    replicaLabel: training.kubeflow.org/replica-index
    firstReplica: $.spec.runLauncherAsWorker
