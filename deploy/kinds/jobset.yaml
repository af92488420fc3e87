# Its exclusive-topology is built in, since no path shows what its webhook does to the pods.
kind: JobKind
name: JobSet
group: jobset.x-k8s.io
versions: v1alpha2
suspend: spec.suspend
managedBy: spec.managedBy
succeeded: condition:Completed
nameLabel: jobset.sigs.k8s.io/jobset-name
roles:
- at: spec.replicatedJobs.*
  nameFrom: name
  template: template.spec.template
  replicas: replicas
  size: template.spec.parallelism
  completions: template.spec.completions
  nameLabel: jobset.sigs.k8s.io/replicatedjob-name
  replicaLabel: jobset.sigs.k8s.io/job-index
  indexLabel: batch.kubernetes.io/job-completion-index
  unindexedIf: template.spec.completionMode=NonIndexed
  dependsOn: dependsOn
  laterIf: [dependsOn, $.spec.startupPolicy.startupPolicyOrder=InOrder]
