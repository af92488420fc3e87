# With no HyperNodes, the whole cluster is tier 1.
racks: {b0-r0: 7}
objects:
- <<: *volcano_job
  metadata: {name: soft}
  spec: {schedulerName: muster, networkTopology: {mode: soft, highestTierAllowed: 0}, tasks: [*task]}
- <<: *volcano_job
  metadata: {name: named}
  spec: {schedulerName: muster, networkTopology: {mode: soft, highestTierName: leaf}, tasks: [*task]}
- <<: *volcano_job
  metadata: {name: hard}
  spec: {schedulerName: muster, networkTopology: {highestTierAllowed: 1}, tasks: [*task]}
- <<: *volcano_job
  metadata: {name: parts}
  spec:
    schedulerName: muster
    tasks: [{<<: *task, replicas: 2, partitionPolicy: {totalPartitions: 1, partitionSize: 2, networkTopology: {highestTierAllowed: 1}}}]
- <<: *volcano_group
  metadata: {name: group}
  spec:
    minMember: 1
    networkTopology: {mode: soft}
    subGroupPolicy: [{name: part, matchLabelKeys: [part], subGroupSize: 1, networkTopology: {mode: soft, highestTierAllowed: 1}}]
- {<<: *pod, metadata: {name: group-0, labels: {part: a}, annotations: {scheduling.k8s.io/group-name: group}}, spec: *whole}
- <<: *pod
  metadata: {name: lone, annotations: {volcano.sh/network-topology-mode: soft, scheduling.volcano.sh/queue-name: default}}
  spec: *whole
expect:
  soft: {state: Running}
  named: {state: Running}
  hard: {state: Running}
  parts: {state: Running, size: 2}
  group: {state: Running}
  lone: {state: Running}
