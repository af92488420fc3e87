- &serving
  kind: JobKind
  name: Deployment
  group: apps
  versions: v1
  gang: None
  resizes: true
  succeeded: []
  failed: []
  roles: [{at: spec, name: main, replicas: replicas}]
- <<: *serving
  name: StatefulSet
  gang: IfQueued
  fixedPodNames: true
  roles:
  - at: spec
    name: main
    replicas: replicas
    laterIf: template  # one by one at first, and again at each update
    replicaLabel: apps.kubernetes.io/pod-index
    firstReplica: ordinals.start
- <<: *serving
  name: LeaderWorkerSet
  group: leaderworkerset.x-k8s.io
  gang: PerReplica
  fixedPodNames: true
  gangs: spec.replicas
  gangLabel: leaderworkerset.sigs.k8s.io/group-index
  nameLabel: leaderworkerset.sigs.k8s.io/name
  foundByLabel: true
  topology:
  - &exclusive $.metadata.annotations[leaderworkerset.sigs.k8s.io/exclusive-topology]
  - &exclusive_pods $.spec.leaderWorkerTemplate.leaderTemplate|workerTemplate.metadata.annotations[leaderworkerset.sigs.k8s.io/exclusive-topology]
  subGroups:
    size: spec.leaderWorkerTemplate.subGroupPolicy.subGroupSize
    leaderExcludedIf: spec.leaderWorkerTemplate.subGroupPolicy.subGroupPolicyType=LeaderExcluded
    label: leaderworkerset.sigs.k8s.io/subgroup-index
    topology:
    - metadata.annotations[leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology]
    - spec.leaderWorkerTemplate.leaderTemplate|workerTemplate.metadata.annotations[leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology]
  roles:
  - at: spec.leaderWorkerTemplate
    name: leader
    template: [leaderTemplate, workerTemplate]
    labels: {leaderworkerset.sigs.k8s.io/worker-index: "0"}
  - at: spec.leaderWorkerTemplate
    name: worker
    template: workerTemplate
    replicas: size
    less: 1
    laterIf: [$.spec.startupPolicy=LeaderReady, *exclusive, *exclusive_pods]
    replicaLabel: leaderworkerset.sigs.k8s.io/worker-index
    firstReplica: 1
