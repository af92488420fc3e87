# A queue takes back its quota of one flavor while it borrows another (a), and its GPUs while it
# borrows CPUs (c).
racks: {b0-r0: 2, b1-r0: 3, b2-r0: 2}
objects:
- *gpu_flavor
- {<<: *flavor, metadata: {name: spot}, spec: {nodeLabels: {example.com/block: b1}}}
- {<<: *flavor, metadata: {name: mixed}, spec: {nodeLabels: {example.com/block: b2}}}
- <<: *cq
  metadata: {name: a}
  spec:
    <<: [&org {namespaceSelector: {}, cohortName: org}, *preempts]
    resourceGroups:
    - <<: *covers
      flavors: [&own {name: gpu, resources: *gpus_8}, {name: spot, resources: [{name: nvidia.com/gpu, nominalQuota: 0}]}]
- {<<: *cq, metadata: {name: b}, spec: {<<: *org, resourceGroups: [{<<: *covers, flavors: [*own, {name: spot, resources: *gpus_32}]}]}}
- *lq_a
- *lq_b
- {<<: *job, metadata: {name: on-spot, labels: *in_a}, spec: {<<: [*three, *one_node]}}
- {<<: *job, metadata: {name: b-older, labels: *in_b}, spec: *one_node}
- {<<: *job, metadata: {name: b-newer, labels: *in_b, annotations: &at_1m {muster.dev/submit-at: 1m}}, spec: *one_node}
- {<<: *job, metadata: {name: for-flavor, labels: *in_a, annotations: &at_5m {muster.dev/submit-at: 5m}}, spec: *one_node}

- <<: *cq
  metadata: {name: c}
  spec:
    <<: [&lab {namespaceSelector: {}, cohortName: lab}, *preempts]
    resourceGroups:
    - coveredResources: &both [cpu, nvidia.com/gpu]
      flavors: [{name: mixed, resources: [{name: cpu, nominalQuota: 4}, &eight {name: nvidia.com/gpu, nominalQuota: 8}]}]
- <<: *cq
  metadata: {name: d}
  spec:
    <<: *lab
    resourceGroups: [{coveredResources: *both, flavors: [{name: mixed, resources: [{name: cpu, nominalQuota: 100}, *eight]}]}]
- {<<: *lq, metadata: {name: c}, spec: {clusterQueue: c}}
- {<<: *lq, metadata: {name: d}, spec: {clusterQueue: d}}
- <<: *job
  metadata: {name: on-cpus, labels: &in_c {kueue.x-k8s.io/queue-name: c}}
  spec: {template: {spec: {<<: *small, containers: [{<<: *main, resources: {requests: {cpu: 80}}}]}}}
- {<<: *job, metadata: {name: d-older, labels: &in_d {kueue.x-k8s.io/queue-name: d}}, spec: *one_node}
- {<<: *job, metadata: {name: d-newer, labels: *in_d, annotations: *at_1m}, spec: *one_node}
- <<: *job
  metadata: {name: for-gpus, labels: *in_c, annotations: *at_5m}
  spec: {template: {spec: {<<: *small, containers: [{<<: *main, resources: {limits: {cpu: 2, nvidia.com/gpu: 8}}}]}}}
expect:
  for-flavor: {started: 5m30s}
  b-newer: {state: Pending, evictions: 1}
  b-older: {evictions: 0}
  on-spot: {evictions: 0, nodes: [b1-r0-n0, b1-r0-n1, b1-r0-n2]}
  for-gpus: {started: 5m30s}
  d-newer: {state: Pending, evictions: 1}
  d-older: {evictions: 0}
  on-cpus: {state: Running, evictions: 0}
