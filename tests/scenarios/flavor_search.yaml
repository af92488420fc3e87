# Six roles in three flavors make 729 combinations, and only the last has the nodes (a). Pod sets of
# one group share a flavor, though the first flavor has quota for the leader alone (b).
racks: {b0-r0: 1, b1-r0: 1, b2-r0: 6}
objects:
- *gpu_flavor
- {<<: *flavor, metadata: {name: spot}, spec: {nodeLabels: {example.com/block: b1}, topologyName: network}}
- {<<: *flavor, metadata: {name: large}, spec: {nodeLabels: {example.com/block: b2}}}
- {<<: *flavor, metadata: {name: full-1}, spec: {nodeLabels: {pool: full-1}}}
- {<<: *flavor, metadata: {name: full-2}, spec: {nodeLabels: {pool: full-2}}}
- {<<: *node, metadata: {name: n1, labels: {pool: full-1}}}
- {<<: *node, metadata: {name: n2, labels: {pool: full-2}}}
- {<<: *pod, metadata: {name: on-n1}, spec: {<<: [*foreign, *whole], nodeName: n1}}
- {<<: *pod, metadata: {name: on-n2}, spec: {<<: [*foreign, *whole], nodeName: n2}}
- <<: *cq
  metadata: {name: a}
  spec:
    namespaceSelector: {}
    resourceGroups:
    - <<: *covers
      flavors:
      - {name: full-1, resources: &plenty [{name: nvidia.com/gpu, nominalQuota: 48}]}
      - {name: full-2, resources: *plenty}
      - {name: large, resources: *plenty}
- <<: *cq
  metadata: {name: b}
  spec:
    namespaceSelector: {}
    resourceGroups:
    - <<: *covers
      flavors: [{name: gpu, resources: [{name: nvidia.com/gpu, nominalQuota: 4}]}, {name: spot, resources: *gpus_8}]
- *lq_a
- *lq_b
- <<: *jobset
  metadata: {name: six-roles, labels: *in_a}
  spec:
    replicatedJobs:
    - &role {name: r1, template: {spec: *a_node}}
    - {<<: *role, name: r2}
    - {<<: *role, name: r3}
    - {<<: *role, name: r4}
    - {<<: *role, name: r5}
    - {<<: *role, name: r6}
- <<: *jobset
  metadata: {name: grouped, labels: *in_b}
  spec:
    replicatedJobs:
    - name: leader
      template:
        spec: &member
          template: {metadata: {annotations: {<<: *in_rack, kueue.x-k8s.io/podset-group-name: all}}, spec: *half}
    - {name: worker, template: {spec: *member}}
expect:
  six-roles: {started: 0, size: 6}
  grouped: {started: 0, nodes: [b1-r0-n0, b1-r0-n0]}
