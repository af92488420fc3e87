config:
  manageJobsWithoutQueueName: true
  managedJobsNamespaceSelector: {matchLabels: {example.com/queued: "true"}}
  autoscaling: {maxGpus: 1000000}
jobKinds:
- {name: Sweep, group: example.com, versions: v1, suspend: spec.paused, roles: [{at: spec}]}
- {name: Study, plural: studies, group: example.com, versions: v1, roles: [{at: spec}]}
priorityClassName: system-cluster-critical
imagePullSecrets: [{name: pull}]
nodeSelector: {pool: system}
tolerations: [{key: example.com/system, operator: Exists}]
podAnnotations: {example.com/owner: platform}
extraVolumes: [{name: cloud, secret: {secretName: cloud}}]
extraVolumeMounts: [{name: cloud, mountPath: /etc/cloud}]
