# Each pod set asks for a level that only its own flavor's Topology has, and is kept within it.
racks: {b0-r0: 1, b0-r1: 2}
objects:
- *gpu_flavor
- {<<: *kueue, kind: Topology, metadata: {name: cloud}, spec: {levels: [{nodeLabel: zone}]}}
- {<<: *flavor, metadata: {name: rented}, spec: {nodeLabels: &rented {pool: rented}, topologyName: cloud}}
- {<<: *node, metadata: {name: c0, labels: {<<: *rented, zone: z0}}}
- {<<: *node, metadata: {name: c1, labels: {<<: *rented, zone: z1}}}
- {<<: *node, metadata: {name: c2, labels: {<<: *rented, zone: z1}}}
- <<: *cq
  metadata: {name: a}
  spec:
    namespaceSelector: {}
    resourceGroups: [{<<: *covers, flavors: [{name: gpu, resources: *gpus_32}, {name: rented, resources: *gpus_32}]}]
- *lq_a
- <<: *jobset
  metadata: {name: split, labels: *in_a}
  spec:
    replicatedJobs:
    - {name: learners, template: {spec: {<<: *two, template: {metadata: {annotations: *in_rack}, spec: *whole}}}}
    - name: samplers
      template: {spec: {<<: *two, template: {metadata: {annotations: {kueue.x-k8s.io/podset-required-topology: zone}}, spec: *whole}}}
expect:
  split: {started: 0, nodes: [b0-r1-n0, b0-r1-n1, c1, c2]}
