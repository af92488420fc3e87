# Two of three groups must start together, each in a rack. No Topology names the label "zone".
racks: {b0-r0: 2, b0-r1: 2, b1-r0: 2}
objects:
- &composite
  apiVersion: scheduling.k8s.io/v1alpha3
  kind: CompositePodGroup
  metadata: {name: tree}
  spec: {schedulingPolicy: {gang: {minGroupCount: 2}}, schedulingConstraints: {topology: [{key: example.com/block}]}}
- {<<: *pod_group, metadata: {name: a}, spec: &leaf {<<: *one_rack, schedulingPolicy: {gang: {minCount: 2}}, parentCompositePodGroupName: tree}}
- {<<: *pod_group, metadata: {name: b}, spec: *leaf}
- {<<: *pod_group, metadata: {name: c}, spec: *leaf}
- {<<: *pod, metadata: {name: a-0}, spec: {<<: *whole, schedulingGroup: {podGroupName: a}}}
- {<<: *pod, metadata: {name: a-1}, spec: {<<: *whole, schedulingGroup: {podGroupName: a}}}
- {<<: *pod, metadata: {name: b-0}, spec: {<<: *whole, schedulingGroup: {podGroupName: b}}}
- {<<: *pod, metadata: {name: b-1}, spec: {<<: *whole, schedulingGroup: {podGroupName: b}}}
- {<<: *pod, metadata: {name: c-0}, spec: {<<: *whole, schedulingGroup: {podGroupName: c}}}
- {<<: *pod, metadata: {name: c-1}, spec: {<<: *whole, schedulingGroup: {podGroupName: c}}}
- {<<: *node, metadata: {name: x0, labels: {zone: x}}}
- {<<: *node, metadata: {name: y0, labels: {zone: y}}}
- {<<: *node, metadata: {name: y1, labels: {zone: y}}}
- <<: *pod_group
  metadata: {name: zoned}
  spec: {schedulingPolicy: {basic: {}}, schedulingConstraints: {topology: [{key: zone}]}}
- {<<: *pod, metadata: {name: zoned-0}, spec: {<<: *whole, schedulingGroup: {podGroupName: zoned}}}
- {<<: *pod, metadata: {name: zoned-1}, spec: {<<: *whole, schedulingGroup: {podGroupName: zoned}}}
- {<<: *pod, metadata: {name: zoned-2}, spec: {<<: *whole, schedulingGroup: {podGroupName: zoned}}}
- apiVersion: scheduling.k8s.io/v1alpha1
  kind: Workload
  metadata: {name: old}
  spec: {podGroups: [{name: pair, policy: {gang: {minCount: 2}}}]}
- {<<: *pod, metadata: {name: old-0}, spec: {<<: *small, workloadRef: {name: old, podGroup: pair, podGroupReplicaKey: "0"}}}
- {<<: *pod, metadata: {name: old-1}, spec: {<<: *small, workloadRef: {name: old, podGroup: pair, podGroupReplicaKey: "0"}}}
- {<<: *pod, metadata: {name: old-2}, spec: {<<: *small, workloadRef: {name: old, podGroup: pair, podGroupReplicaKey: "1"}}}
expect:
  tree: {kind: CompositePodGroup, nodes: [b0-r0-n0, b0-r0-n1, b0-r1-n0, b0-r1-n1],
         reason: "c: pod set c-set-0 needs 2 nodes in one rack; the best, b0/r0, has none (2 are full)"}
  zoned: {nodes: [y0, y1]}
  old-pair-0: {kind: PodGroup, state: Running, size: 2}
  old-pair-1: {reason: "waits for its pods: 1 of 2 exist"}
