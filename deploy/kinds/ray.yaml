- &ray
  kind: JobKind
  name: RayCluster
  group: ray.io
  versions: v1
  suspend: spec.suspend
  managedBy: spec.managedBy
  resizes: true
  succeeded: []
  failed: []
  roles:
  - &head
    within: spec
    at: headGroupSpec
    name: head
    labels: {ray.io/node-type: head}
    sidecar: {cpu: 500m, memory: 512Mi}
    sidecarIf: $.enableInTreeAutoscaling
  - &workers
    within: spec
    at: workerGroupSpecs.*
    when: suspend!=true
    nameFrom: groupName
    replicas: replicas
    size: numOfHosts
    minimum: [minReplicas, 0]
    maximum: maxReplicas
    restarts: true
    stepLabel: ray.io/worker-group-replica-index
    elasticIf: $.enableInTreeAutoscaling
    labels: {ray.io/node-type: worker}
    nameLabel: ray.io/group
- <<: *ray
  name: RayJob
  suspendIf: spec.shutdownAfterJobFinishes
  ignoredIf: spec.clusterSelector
  deadline: spec.activeDeadlineSeconds
  succeeded: status.jobDeploymentStatus=Complete
  failed: status.jobDeploymentStatus=Failed
  roles:
  - {<<: *head, within: spec.rayClusterSpec}
  - {<<: *workers, within: spec.rayClusterSpec}
  - {at: spec, name: submitter, when: submitterPodTemplate, template: submitterPodTemplate, optional: true}
- <<: *ray
  name: RayService
  suspend: spec.rayClusterConfig.suspend
  roles:
  - {<<: *head, within: spec.rayClusterConfig}
  - {<<: *workers, within: spec.rayClusterConfig}
