#include "tools/admin/kept_fields.h"

namespace muster::admin {
namespace {

constexpr std::string_view kKeptFields = R"(
parts:
- &own_annotations {
    muster.dev/*, kueue.x-k8s.io/*, volcano.sh/*, scheduling.volcano.sh/*, sla-waiting-time,
    alpha.jobset.sigs.k8s.io/*,
    scheduling.k8s.io/group-name, batch.kubernetes.io/job-completion-index,
    gas-*, gpu-fraction*, gpu-memory, nvidia.com/use-gputype, nvidia.com/nouse-gputype,
    pv.kubernetes.io/bind-completed, volume.kubernetes.io/selected-node,
    volume.beta.kubernetes.io/storage-class, storageclass.kubernetes.io/is-default-class,
    storageclass.beta.kubernetes.io/is-default-class,
    cluster-autoscaler.kubernetes.io/*, capacity.cluster-autoscaler.kubernetes.io/*,
    cluster.x-k8s.io/cluster-api-autoscaler-*, cluster.x-k8s.io/autoscaling-options-*,
    cluster.x-k8s.io/machine, cluster.x-k8s.io/paused, karpenter.sh/do-not-disrupt}
- &placing {nodeSelector, tolerations, affinity, topologySpreadConstraints}
- &annotations
  <<: *own_annotations
  yunikorn.apache.org/*:
  yunikorn.apache.org/task-groups:
    $json: {<<: *placing, name, minMember, minResource, labels, annotations: *own_annotations}
- &metadata {
    name, generateName, namespace, uid, resourceVersion, generation, creationTimestamp,
    deletionTimestamp, deletionGracePeriodSeconds, finalizers, ownerReferences, labels,
    annotations: *annotations}
# A message may quote a container's output.
- &conditions {type, status, reason, lastTransitionTime}
- &container {name, restartPolicy, resources, ports: {containerPort, hostPort, hostIP, protocol}}
- &container_status {
    name, resources, allocatedResources, restartCount, ready,
    allocatedResourcesStatus: &health {name, resources: {health}},
    state: {waiting: {reason}, running: {}, terminated: {exitCode, reason, finishedAt}}}
- &volume {
    name, persistentVolumeClaim: {claimName}, ephemeral: {}, emptyDir: {medium}, hostPath: {},
    gcePersistentDisk: {pdName, readOnly}, awsElasticBlockStore: {volumeID},
    iscsi: {iqn, readOnly}, rbd: {monitors, pool, image, readOnly}}
- &pod
  metadata: *metadata
  spec: {
    <<: *placing, schedulerName, nodeName, priority, priorityClassName, preemptionPolicy,
    runtimeClassName, overhead, resources, resourceClaims, schedulingGates, schedulingGroup,
    workloadRef, hostNetwork, hostname, subdomain, restartPolicy, activeDeadlineSeconds,
    terminationGracePeriodSeconds, containers: *container, initContainers: *container,
    volumes: *volume}
- &job
  metadata: *metadata
  spec: {
    parallelism, completions, completionMode, suspend, managedBy, activeDeadlineSeconds,
    backoffLimit, backoffLimitPerIndex, maxFailedIndexes, podFailurePolicy, podReplacementPolicy,
    template: *pod}
- &job_set {metadata: *metadata, spec: {
    startupPolicy, replicatedJobs: {name, replicas, dependsOn, template: *job}}}
- &volcano_job {
    schedulerName, queue, priorityClassName, minAvailable, minSuccess, minResources, maxRetry,
    ttlSecondsAfterFinished, runningEstimate, networkTopology, policies, plugins: {"*": {}, mpi},
    volumes: {mountPath, volumeClaimName, volumeClaim},
    tasks: {name, replicas, minAvailable, maxRetry, policies, dependsOn, partitionPolicy,
            topologyPolicy, template: *pod}}
- &spark_role {
    <<: *placing, cores, coreRequest, memory, memoryOverhead, gpu, labels,
    annotations: *annotations, schedulerName, priorityClassName, terminationGracePeriodSeconds,
    instances, coreLimit, memoryLimit, hostNetwork, volumeMounts: {name},
    initContainers: *container, sidecars: *container, template: *pod}
- &spark_conf {
    spark.driver.cores, spark.driver.memory*, spark.driver.minMemoryOverhead, spark.driver.resource.*,
    spark.executor.cores, spark.executor.memory*, spark.executor.minMemoryOverhead,
    spark.executor.resource.*, spark.executor.instances, spark.executor.pyspark.memory,
    spark.memory.offHeap.*, spark.dynamicAllocation.*, spark.kubernetes.memoryOverheadFactor,
    spark.kubernetes.scheduler.name, spark.kubernetes.node.selector.*,
    spark.kubernetes.driver.request.cores, spark.kubernetes.executor.request.cores,
    spark.kubernetes.driver.limit.cores, spark.kubernetes.executor.limit.cores,
    spark.kubernetes.driver.scheduler.name, spark.kubernetes.executor.scheduler.name,
    spark.kubernetes.driver.node.selector.*, spark.kubernetes.executor.node.selector.*,
    spark.kubernetes.driver.label.*, spark.kubernetes.executor.label.*,
    spark.kubernetes.driver.annotation.muster.dev/*, spark.kubernetes.executor.annotation.muster.dev/*,
    spark.kubernetes.driver.annotation.kueue.x-k8s.io/*, spark.kubernetes.executor.annotation.kueue.x-k8s.io/*}
- &flink_role {replicas, resource, resources, podTemplate: *pod}
- &flink_conf {
    taskmanager.numberOfTaskSlots, taskmanager.cpu.cores, jobmanager.memory.*, taskmanager.memory.*,
    kubernetes.jobmanager.replicas, kubernetes.jobmanager.cpu*, kubernetes.taskmanager.cpu*,
    kubernetes.jobmanager.memory.*, kubernetes.taskmanager.memory.*,
    kubernetes.jobmanager.labels*, kubernetes.taskmanager.labels*,
    kubernetes.jobmanager.node-selector*, kubernetes.taskmanager.node-selector*,
    kubernetes.jobmanager.tolerations, kubernetes.taskmanager.tolerations,
    kubernetes.operator.pod-template.merge-arrays-by-name, pipeline.jobvertex-parallelism-overrides*,
    external-resources, external-resource.*}
- &claim {devices: {requests, constraints}}
- &machines {spec: {replicas, providerIDList, template: {
    metadata: *metadata, spec: {taints, failureDomain}}}}
- &trainer {spec: {mlPolicy: {numNodes, mpi: {runLauncherAsNode}}, template: *job_set}}
# For kinds that have no field for free-form data.
- &plain {spec, status}

dependency: {name, status}
template: *pod
every: {apiVersion, kind, metadata: *metadata}
described: {
  spec: {replicatedJobs: {template: {metadata: *metadata}}, deletionStrategy},
  status: {conditions: *conditions}}

builders:
  AppWrapper: {spec: {components: {podSets: {path, replicas}}}}
  Flink:
    spec: {mode, podTemplate: *pod, jobManager: *flink_role, taskManager: *flink_role,
           job: {parallelism, state}, flinkConfiguration: {$properties: *flink_conf}}
    status: {jobManagerDeploymentStatus, jobStatus: {state}}
  Spark: {spec: {
    type, memoryOverheadFactor, nodeSelector, batchScheduler, driver: *spark_role,
    executor: *spark_role, dynamicAllocation, volumes: *volume, sparkConf: *spark_conf}}
  TrainJob: {spec: {
    runtimeRef, trainer: {numNodes, resourcesPerNode}, podTemplateOverrides: {<<: *pod, targetJobs},
    annotations: *annotations, runtimePatches: {trainingRuntimeSpec: {template: *job_set}}}}
  Volcano: {spec: *volcano_job, status}

kinds:
  Pod:
    <<: *pod
    status: {
      phase, reason, startTime, nominatedNodeName, resources, allocatedResources,
      resourceClaimStatuses, extendedResourceClaimStatus, conditions: *conditions,
      allocatedResourcesStatus: *health,
      containerStatuses: *container_status, initContainerStatuses: *container_status}
  Node:
    spec: {taints, unschedulable, providerID}
    status: {capacity, allocatable, conditions: *conditions}
  Namespace: {}
  ConfigMap: {data: {
    format, outcomes, runTimes, queues.yaml, device-config.yaml, evictions, admissions, scaling,
    inForce, evicted, crashes}}
  LimitRange: *plain
  ResourceQuota: *plain
  PersistentVolumeClaim:
    spec: {storageClassName, accessModes, volumeMode, volumeName, resources, selector}
    status: {phase}
  PersistentVolume:
    spec: {storageClassName, accessModes, volumeMode, capacity, nodeAffinity, claimRef,
           csi: {driver}}
    status: {phase}
  Job.batch:
    <<: *job
    status: {startTime, succeeded, failed, completedIndexes, failedIndexes,
             uncountedTerminatedPods, conditions: *conditions}
  CronJob.batch: {spec: {schedule, timeZone, suspend, concurrencyPolicy, jobTemplate: *job}}
  DaemonSet.apps: {spec: {template: *pod}}
  PodDisruptionBudget.policy: *plain
  RuntimeClass.node.k8s.io: {overhead, scheduling}
  PriorityClass.scheduling.k8s.io: {value, globalDefault, preemptionPolicy}
  PodGroup.scheduling.k8s.io: *plain
  CompositePodGroup.scheduling.k8s.io: *plain
  Workload.scheduling.k8s.io: *plain
  PodGroup.scheduling.x-k8s.io: *plain
  ElasticQuota.scheduling.x-k8s.io: *plain
  PodGang.scheduler.grove.io: *plain

  StorageClass.storage.k8s.io: {provisioner, volumeBindingMode, allowedTopologies}
  CSIDriver.storage.k8s.io: {spec: {storageCapacity}}
  CSINode.storage.k8s.io: {spec: {drivers: {name, allocatable}}}
  CSIStorageCapacity.storage.k8s.io: {storageClassName, nodeTopology, capacity, maximumVolumeSize}
  DeviceClass.resource.k8s.io: {spec: {selectors, extendedResourceName}}
  DeviceTaintRule.resource.k8s.io: *plain
  ResourceSlice.resource.k8s.io: *plain
  ResourceClaim.resource.k8s.io:
    spec: *claim
    status:
      reservedFor:
      allocation: {nodeSelector, devices: {results}}
      devices: {driver, pool, device, conditions: *conditions}
  ResourceClaimTemplate.resource.k8s.io: {spec: {metadata: *metadata, spec: *claim}}

  Topology.kueue.x-k8s.io: *plain
  ResourceFlavor.kueue.x-k8s.io: *plain
  ClusterQueue.kueue.x-k8s.io: *plain
  Cohort.kueue.x-k8s.io: *plain
  LocalQueue.kueue.x-k8s.io: *plain
  WorkloadPriorityClass.kueue.x-k8s.io: {value}
  AdmissionCheck.kueue.x-k8s.io: {spec, status: {conditions: *conditions}}
  MultiKueueCluster.kueue.x-k8s.io: {spec, status: {conditions: *conditions}}
  MultiKueueConfig.kueue.x-k8s.io: *plain
  ProvisioningRequestConfig.kueue.x-k8s.io:
    spec: {provisioningClassName, managedResources, retryStrategy}
  Workload.kueue.x-k8s.io:
    spec: {
      active, queueName, priority, priorityClassName, priorityClassRef, priorityClassSource,
      maximumExecutionTimeSeconds, preemptionGates, podSets: {name, count, minCount, template: *pod}}
    status: {
      admission, clusterName, requeueState, reclaimablePods, schedulingStats, accumulatedPast*,
      conditions: {<<: *conditions, message},
      admissionChecks: {
        name, state, lastTransitionTime, requeueAfterSeconds,
        podSetUpdates: {name, nodeSelector, tolerations, labels, annotations: *annotations}}}

  Queue.scheduling.volcano.sh: *plain
  PodGroup.scheduling.volcano.sh: *plain
  HyperNode.topology.volcano.sh: *plain
  Command.bus.volcano.sh: {action, target}
  JobTemplate.flow.volcano.sh: {spec: *volcano_job}
  CronJob.batch.volcano.sh:
    spec: {
      schedule, timeZone, suspend, concurrencyPolicy, startingDeadlineSeconds,
      successfulJobsHistoryLimit, failedJobsHistoryLimit,
      jobTemplate: {metadata: *metadata, spec: *volcano_job}}
    status: {active, lastScheduleTime, lastSuccessfulTime}
  JobFlow.flow.volcano.sh:
    spec: {jobRetainPolicy, flows: {name, dependsOn: {targets}}}
    status: {completedJobs, failedJobs, terminatedJobs}

  TrainingRuntime.trainer.kubeflow.org: *trainer
  ClusterTrainingRuntime.trainer.kubeflow.org: *trainer
  TASPolicy.telemetry.intel.com: *plain
  MachineDeployment.cluster.x-k8s.io: *machines
  MachineSet.cluster.x-k8s.io: *machines
  MachinePool.cluster.x-k8s.io: *machines
  ProvisioningRequest.autoscaling.x-k8s.io:
    spec: {provisioningClassName}
    status: {conditions: *conditions}
)";

}  // namespace

std::string_view kept_fields() { return kKeptFields; }

}  // namespace muster::admin
