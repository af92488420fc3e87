# Each role has its minimum, and prefill and decode share a rack. A gang that lacks a role waits.
racks: {b0-r0: 2, b0-r1: 3}
objects:
- <<: *pod_gang
  metadata: {name: llm-0}
  spec:
    podgroups:
    - {name: router, minReplicas: 1, podReferences: [{namespace: default, name: router-a}]}
    - {name: prefill, minReplicas: 2, podReferences: [{namespace: default, name: prefill-a}, {namespace: default, name: prefill-b}]}
    - {name: decode, minReplicas: 1, podReferences: [{namespace: default, name: decode-a}, {namespace: default, name: decode-b}]}
    topologyConstraintGroupConfigs:
    - {name: workers, podGroupNames: [prefill, decode], topologyConstraint: {packConstraint: {required: example.com/rack}}}
- {<<: *pod, metadata: {name: router-a, labels: &of_llm {grove.io/podgang: llm-0}}, spec: *small}
- {<<: *pod, metadata: {name: prefill-a, labels: *of_llm}, spec: *whole}
- {<<: *pod, metadata: {name: prefill-b, labels: *of_llm, annotations: *after_1m}, spec: *whole}
- {<<: *pod, metadata: {name: decode-a, labels: *of_llm}, spec: *whole}
- {<<: *pod, metadata: {name: decode-b, labels: *of_llm}, spec: *whole}
- <<: *pod_gang
  metadata: {name: twice}
  spec:
    podgroups: [{name: all, minReplicas: 1, podReferences: [{namespace: default, name: twice-a}]}]
    topologyConstraintGroupConfigs: [{name: one, podGroupNames: [all]}, {name: two, podGroupNames: [all]}]
- {<<: *pod, metadata: {name: twice-a, labels: {grove.io/podgang: twice}}, spec: *whole}
earlier:
  30s: {llm-0: {state: Pending, reason: "waits for the pods of prefill: 1 of 2 exist"}}
expect:
  llm-0: {kind: PodGang, state: Running, started: 1m, nodes: [b0-r1-n0, b0-r1-n1, b0-r1-n2, b0-r1-n0]}
  twice: {state: Pending, reason: "topologyConstraintGroupConfigs: all is in two groups"}
