# A claim is charged as the GPUs that it gets, through whichever class.
objects:
- {<<: *gpu_class, spec: {extendedResourceName: nvidia.com/gpu, selectors: &ours [{cel: {expression: device.driver == "gpu.example.com"}}]}}
- {<<: *gpu_class, metadata: {name: other}, spec: {selectors: *ours}}
- {<<: *node, metadata: {name: a}, status: {allocatable: {pods: 110}}}
- <<: *slice
  metadata: {name: a}
  spec:
    <<: *by_driver
    nodeName: a
    pool: {<<: *one_slice, name: a}
    devices:
    - &card {name: gpu-0, allowMultipleAllocations: true, capacity: {memory: {value: 80Gi}}}
    - {<<: *card, name: gpu-1}
    - {<<: *card, name: gpu-2}
    - {<<: *card, name: gpu-3}
- {<<: *flavor, metadata: {name: any}}
- *lq_a
- *lq_b
- &queue {<<: *cq, metadata: {name: a}, spec: {namespaceSelector: {}, resourceGroups: [{<<: *covers, flavors: [{name: any, resources: [{name: nvidia.com/gpu, nominalQuota: 1}]}]}]}}
- {<<: *queue, metadata: {name: b}}
- <<: *claim_template
  metadata: {name: quarter}
  spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu, capacity: {requests: {memory: 20Gi}}}}]}}}
- {<<: *claim_template, metadata: {name: other}, spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: other}}]}}}}
- <<: *job
  metadata: {name: quarters, labels: *in_a}
  spec: {<<: *four, suspend: true, template: {spec: {<<: *small, resourceClaims: [{name: gpu, resourceClaimTemplateName: quarter}]}}}
- <<: *job
  metadata: {name: a-other, labels: *in_b}
  spec: {<<: *two, suspend: true, template: {spec: {<<: *small, resourceClaims: [{name: gpu, resourceClaimTemplateName: other}]}}}
- <<: *job
  metadata: {name: with-init, labels: *in_b}
  spec: {suspend: true, template: {spec: {<<: *small, initContainers: [&one {name: init, resources: {limits: {nvidia.com/gpu: 1}}}], containers: [{<<: *one, name: main}]}}}
expect:
  quarters: {devices: [gpu-0, gpu-0, gpu-0, gpu-0]}
  a-other: {state: Pending}
  with-init: {devices: [gpu-1]}
