# Parts add up against a quota of whole GPUs, and claimed devices count by their class.
racks: {b0-r0: 1}
objects:
- *gpu_flavor
- *lq_a
- <<: *cq
  metadata: {name: a}
  spec:
    namespaceSelector: {}
    resourceGroups:
    - coveredResources: [nvidia.com/gpu, example.com/claimed]
      flavors:
      - {name: gpu, resources: [{name: nvidia.com/gpu, nominalQuota: 1}, {name: example.com/claimed, nominalQuota: 1}]}
- {<<: *pod, metadata: {name: a, labels: *in_a, annotations: {gpu-fraction: "0.5"}}, spec: *small}
- {<<: *pod, metadata: {name: b, labels: *in_a, annotations: {gpu-fraction: "0.25"}}, spec: *small}
- {<<: *pod, metadata: {name: c, labels: *in_a, annotations: {gpu-fraction: "0.5"}}, spec: *small}
- {<<: *pod, metadata: {name: d, labels: *in_a, annotations: {gpu-fraction: "0.25"}}, spec: *small}
- *gpu_class
- {<<: *slice, metadata: {name: b0-r0-n0}, spec: {<<: *by_driver, nodeName: b0-r0-n0, pool: {<<: *one_slice, name: b0-r0-n0}, devices: *two_devices}}
- {<<: *claim_template, metadata: {name: one}, spec: {spec: *any_gpu}}
- <<: *job
  metadata: {name: first, labels: *in_a, annotations: {muster.dev/runs-for: 1m}}
  spec: &claims {template: {spec: {<<: *small, resourceClaims: [{name: gpu, resourceClaimTemplateName: one}]}}}
- {<<: *job, metadata: {name: second, labels: *in_a}, spec: *claims}
settings:
  resources: {deviceClassMappings: [{name: example.com/claimed, deviceClassNames: [gpu]}]}
expect:
  a: {state: Running}
  b: {state: Running}
  c: {state: Pending}
  d: {state: Running}
  first: {started: 0s}
  second: {started: 1m, devices: [gpu-0]}
