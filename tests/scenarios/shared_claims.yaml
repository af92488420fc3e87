# One claim serves a gang on its node, or a PodGroup of over 256 pods over the network.
racks: {b0-r0: 4}
objects:
- *gpu_class
- {<<: *gpu_class, metadata: {name: link}, spec: {selectors: [{cel: {expression: device.driver == "link.example.com"}}]}}
- {<<: *slice, metadata: {name: b0-r0-n2}, spec: {<<: *by_driver, nodeName: b0-r0-n2, pool: {<<: *one_slice, name: b0-r0-n2}, devices: [{name: gpu-0}]}}
- <<: *slice
  metadata: {name: fabric}
  spec: {driver: link.example.com, allNodes: true, pool: {<<: *one_slice, name: fabric}, devices: [{name: channel}]}
- {<<: *device_claim, metadata: {name: card}, spec: *any_gpu}
- <<: *job
  metadata: {name: pair, annotations: {muster.dev/runs-for: 1m}}
  spec: {<<: *two, template: {spec: {<<: *small, resourceClaims: [{name: gpu, resourceClaimName: card}]}}}
- {<<: *device_claim, metadata: {name: z-next}, spec: *any_gpu}
- {<<: *pod, metadata: {name: z-next}, spec: {<<: *small, resourceClaims: [{name: gpu, resourceClaimName: z-next}]}}
- <<: *claim_template
  metadata: {name: link}
  spec: {spec: {devices: {requests: [{name: link, exactly: {deviceClassName: link}}]}}}
- <<: *pod_group
  metadata: {name: many}
  spec:
    schedulingPolicy: {gang: {minCount: 300}}
    resourceClaims: &linked [{name: link, resourceClaimTemplateName: link}]
- <<: *job
  metadata: {name: many}
  spec:
    parallelism: 300
    template: {spec: {<<: *small, schedulingGroup: {podGroupName: many}, resourceClaims: *linked}}
- {<<: *pod, metadata: {name: late, annotations: {muster.dev/submit-at: 1s}}, spec: {<<: *small, resourceClaims: *linked}}
expect:
  pair: {nodes: [b0-r0-n2, b0-r0-n2], devices: [gpu-0, gpu-0]}
  z-next: {started: 1m, devices: [gpu-0]}
  many: {state: Running, size: 300}
  late: {reason: "needs the device claim link, which waits for devices on the network that are in use"}
