- &ray
  kind: JobKind
  name: RayCluster
  group: ray.io
  versions: [v1, v1alpha1]
  suspend: spec.suspend
  managedBy: spec.managedBy
  nameLabel: ray.io/cluster
  resizes: true
  succeeded: []
  failed: []
  roles:
  - &head
    within: spec
    at: headGroupSpec
    name: head
    labels: {ray.io/node-type: head}
    containers:
    - &autoscaler
      name: autoscaler
      when: $.enableInTreeAutoscaling
      resources: {limits: {cpu: 500m, memory: 512Mi}}
      resourcesFrom: $.autoscalerOptions.resources
    - &collector
      name: ray-history-collector
      when: $.historyServerOptions.collectorOptions
      resources: {requests: {cpu: 50m, memory: 64Mi}, limits: {cpu: 200m, memory: 256Mi}}
      resourcesFrom: $.historyServerOptions.collectorOptions.resources
  - &workers
    within: spec
    at: workerGroupSpecs.*
    when: suspend!=true
    nameFrom: groupName
    replicas: [replicas, 0]
    size: numOfHosts
    minimum: [minReplicas, 0]
    maximum: maxReplicas
    clamped: true
    restarts: true
    stepLabel: ray.io/worker-group-replica-index
    elasticIf: $.enableInTreeAutoscaling
    labels: {ray.io/node-type: worker}
    nameLabel: ray.io/group
    containers: [*collector]
    initContainers: [{name: wait-gcs-ready, resources: {limits: {cpu: 200m, memory: 256Mi}}}]
- <<: *ray
  name: RayJob
  nameLabel: null  # its cluster's name is generated
  suspendIf: spec.shutdownAfterJobFinishes
  ignoredIf: spec.clusterSelector
  deadline: spec.activeDeadlineSeconds
  # Otherwise its cluster stays, unless its deletionStrategy says otherwise.
  endsIf: [spec.shutdownAfterJobFinishes, status.jobDeploymentStatus=ValidationFailed]
  succeeded: status.jobDeploymentStatus=Complete
  failed: status.jobDeploymentStatus=Failed|ValidationFailed
  roles:
  - <<: *head
    at: rayClusterSpec.headGroupSpec
    required: true  # its CRD does not see to that
    containers:
    - &submitter
      name: ray-job-submitter
      when: $.submissionMode=SidecarMode
      imageFrom: $.rayClusterSpec.headGroupSpec.template.spec.containers.0.image
      resources: {requests: {cpu: 500m, memory: 200Mi}, limits: {cpu: 1, memory: 1Gi}}
    - <<: *autoscaler
      when: $.rayClusterSpec.enableInTreeAutoscaling
      resourcesFrom: $.rayClusterSpec.autoscalerOptions.resources
    - <<: *collector
      when: $.rayClusterSpec.historyServerOptions.collectorOptions
      resourcesFrom: $.rayClusterSpec.historyServerOptions.collectorOptions.resources
  - {<<: *workers, within: spec.rayClusterSpec}
  - at: spec
    name: submitter
    when: submissionMode!=SidecarMode|HTTPMode|InteractiveMode
    template: submitterPodTemplate
    defaultContainer:
      <<: *submitter
      when: []
      imageFrom: rayClusterSpec.headGroupSpec.template.spec.containers.0.image
    optional: true
# KubeRay 1.6 has only the second of these fields. 1.7 copies it to a cluster when it makes one,
# and never again.
- <<: *ray
  name: RayService
  nameLabel: null
  suspend: [spec.suspend, spec.rayClusterConfig.suspend]
  resumesParts: true
  failed: condition:Ready=InitializingTimeout
  roles:
  - {<<: *head, within: spec.rayClusterConfig}
  - {<<: *workers, within: spec.rayClusterConfig}
