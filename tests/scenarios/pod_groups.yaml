# The minimum goes where the rest fit too. Preemption clears one rack, and takes a pod above the minimum.
racks: {b0-r0: 2, b0-r1: 3}
objects:
- *urgent_class
- {<<: *pod_group, metadata: {name: wide}, spec: {<<: *one_rack, schedulingPolicy: {gang: {minCount: 1}}}}
- {<<: *pod, metadata: {name: wide-0}, spec: {<<: *whole, schedulingGroup: {podGroupName: wide}}}
- {<<: *pod, metadata: {name: wide-1}, spec: {<<: *whole, schedulingGroup: {podGroupName: wide}}}
- {<<: *pod, metadata: {name: wide-2}, spec: {<<: *whole, schedulingGroup: {podGroupName: wide}}}
- {<<: *pod, metadata: {name: wide-3}, spec: {<<: *whole, schedulingGroup: {podGroupName: wide}}}
- <<: *pod_group
  apiVersion: scheduling.k8s.io/v1alpha2
  metadata: {name: whole, annotations: &later {muster.dev/submit-at: 1m}}
  spec: {schedulingPolicy: {gang: {minCount: 1}}, disruptionMode: PodGroup}
- {<<: *pod, metadata: {name: whole-0}, spec: {<<: *whole, schedulingGroup: {podGroupName: whole}}}
- {<<: *pod, metadata: {name: whole-1}, spec: {<<: *whole, schedulingGroup: {podGroupName: whole}}}
- <<: *pod_group
  metadata: {name: urgent, annotations: {muster.dev/submit-at: 5m}}
  spec: {<<: *one_rack, schedulingPolicy: {gang: {minCount: 2}}, priorityClassName: urgent}
- {<<: *pod, metadata: {name: urgent-0}, spec: {<<: *whole, schedulingGroup: {podGroupName: urgent}}}
- {<<: *pod, metadata: {name: urgent-1}, spec: {<<: *whole, schedulingGroup: {podGroupName: urgent}}}
earlier:
  30s:
    wide: {kind: PodGroup, nodes: [b0-r1-n0, b0-r1-n1, b0-r1-n2]}
    whole: {state: Pending, reason: "waits for its PodGroup whole, which does not exist"}
expect:
  urgent: {started: 330s, nodes: [b0-r1-n1, b0-r1-n2]}
  wide: {state: Running, started: 0s, nodes: [b0-r1-n0]}
  whole: {evictions: 0, nodes: [b0-r0-n0, b0-r0-n1]}
