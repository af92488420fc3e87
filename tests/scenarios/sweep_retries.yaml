# The other indexes of a sweep run on while one waits for its retry. Those of a gang do not.
racks: {b0-r0: 6}
settings: {gangTimeout: 5s}
objects:
- *gpu_flavor
- {<<: *cq, metadata: {name: a}, spec: {namespaceSelector: {}, resourceGroups: [{<<: *covers, flavors: [{name: gpu, resources: [{name: nvidia.com/gpu, nominalQuota: 48}]}]}]}}
- *lq_a
- {<<: *job, metadata: {name: each, labels: *in_a}, spec: {<<: *two_nodes, backoffLimitPerIndex: 3}}
- {<<: *job, metadata: {name: gang, labels: *in_a}, spec: *two_nodes}
- {<<: *job, metadata: {name: many, labels: *in_a}, spec: {<<: *two_nodes, completions: 9}}
- &failure {<<: *pod, metadata: {name: each-0, annotations: *after_1m}, spec: *whole, status: {phase: Failed}}
- {<<: *failure, metadata: {name: gang-0, annotations: *after_1m}}
- {<<: *failure, metadata: {name: many-0, annotations: *after_1m}}
earlier:
  68s:
    each: {nodes: [b0-r0-n1]}
    gang: {size: 0}
    many: {nodes: [b0-r0-n5]}
expect:
  each: {state: Running, size: 2, evictions: 1}
  many: {state: Running, size: 2, evictions: 1}
