# HyperNodes have 3, 2 and 1 nodes. Two of three pairs fit, each in one of them.
racks: {b0-r0: 3, b0-r1: 2, b0-r2: 1}
objects:
- &hyper_node
  apiVersion: topology.volcano.sh/v1alpha1
  kind: HyperNode
  metadata: {name: s0}
  spec: {tier: 1, tierName: leaf, members: [{type: Node, selector: {regexMatch: {pattern: "^b0-r0-"}}}]}
- <<: *hyper_node
  metadata: {name: s1}
  spec: {tier: 1, members: [{type: Node, selector: {labelMatch: {matchLabels: {example.com/rack: r1}}}}]}
- {<<: *hyper_node, metadata: {name: s2}, spec: {tier: 1, members: [{type: Node, selector: {exactMatch: {name: b0-r2-n0}}}]}}
- {<<: *hyper_node, metadata: {name: top}, spec: {tier: 2, members: [{type: HyperNode, selector: {regexMatch: {pattern: ^s}}}]}}
- <<: *volcano_group
  metadata: {name: pairs}
  spec:
    minMember: 2
    networkTopology: {highestTierAllowed: 5}
    subGroupPolicy:
    - {name: pair, matchLabelKeys: [pair], subGroupSize: 2, minSubGroups: 1, networkTopology: {highestTierName: leaf}}
- {<<: *pod, metadata: {name: pairs-0, labels: {pair: "0"}, annotations: {scheduling.k8s.io/group-name: pairs}}, spec: *whole}
- {<<: *pod, metadata: {name: pairs-1, labels: {pair: "0"}, annotations: {scheduling.k8s.io/group-name: pairs}}, spec: *whole}
- {<<: *pod, metadata: {name: pairs-2, labels: {pair: "1"}, annotations: {scheduling.k8s.io/group-name: pairs}}, spec: *whole}
- {<<: *pod, metadata: {name: pairs-3, labels: {pair: "1"}, annotations: {scheduling.k8s.io/group-name: pairs}}, spec: *whole}
- {<<: *pod, metadata: {name: pairs-4, labels: {pair: "2"}, annotations: {scheduling.k8s.io/group-name: pairs}}, spec: *whole}
- {<<: *pod, metadata: {name: pairs-5, labels: {pair: "2"}, annotations: {scheduling.k8s.io/group-name: pairs}}, spec: *whole}
- {<<: *volcano_group, metadata: {name: roles}, spec: {minMember: 2, minTaskMember: {ps: 1, worker: 1}}}
- {<<: *pod, metadata: {name: roles-0, labels: {}, annotations: {scheduling.k8s.io/group-name: roles, volcano.sh/task-spec: worker}}, spec: *whole}
- {<<: *pod, metadata: {name: roles-1, labels: {}, annotations: {scheduling.k8s.io/group-name: roles, volcano.sh/task-spec: worker}}, spec: *whole}
- <<: *volcano_job
  metadata: {name: wide}
  spec: {schedulerName: muster, networkTopology: {mode: hard, highestTierAllowed: 0}, tasks: [*task]}
expect:
  pairs: {nodes: [b0-r1-n0, b0-r1-n1, b0-r0-n0, b0-r0-n1]}
  roles: {reason: "waits for the pods of ps: 0 of 1 exist"}
  wide: {reason: "must keep within tier 0, and there is no such HyperNode"}
