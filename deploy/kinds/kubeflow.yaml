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
    at: spec.pytorchReplicaSpecs.Master
    replicas: replicas
    minimum: $.spec.elasticPolicy.minReplicas
    maximum: $.spec.elasticPolicy.maxReplicas
    nameLabel: training.kubeflow.org/replica-type
    replicaLabel: training.kubeflow.org/replica-index
  - <<: *replicas
    at: spec.pytorchReplicaSpecs.Worker
    initContainers:
    - name: init-pytorch
      when: $.spec.pytorchReplicaSpecs.Master
      resources: {requests: {cpu: 50m, memory: 10Mi}, limits: {cpu: 100m, memory: 20Mi}}
- <<: *training
  name: TFJob
  resizes: false
  resizesIf: spec.enableDynamicWorker
  roles: [{<<: *replicas, at: spec.tfReplicaSpecs.Chief|Master|PS|Worker|Evaluator|*}]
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
# The MPI operator serves v2beta1, and the training operator v1. They label their pods differently.
- <<: *training
  name: MPIJob
  versions: [v2beta1, v1]
  roles:
  - at: spec.mpiReplicaSpecs.Launcher
    when: &of_mpi_operator $.apiVersion!=kubeflow.org/v1
    laterIf: $.spec.launcherCreationPolicy=WaitForWorkersReady
    nameLabel: training.kubeflow.org/job-role
  - at: spec.mpiReplicaSpecs.Worker
    when: *of_mpi_operator
    replicas: [replicas, 0]
    nameLabel: training.kubeflow.org/job-role
    replicaLabel: training.kubeflow.org/replica-index
    firstReplica: $.spec.runLauncherAsWorker
  - at: spec.mpiReplicaSpecs.Launcher
    when: &of_training_operator $.apiVersion=kubeflow.org/v1
    nameLabel: training.kubeflow.org/replica-type
    # Its 5Gi of ephemeral storage count only once the pod exists, since simulated nodes have none.
    initContainers: [{name: kubectl-delivery, resources: {limits: {cpu: 100m, memory: 512Mi}}}]
  - at: spec.mpiReplicaSpecs.Worker
    when: *of_training_operator
    replicas: [replicas, 0]
    nameLabel: training.kubeflow.org/replica-type
    replicaLabel: training.kubeflow.org/replica-index
