# Attributes may be lists, and a device with an unknown field costs only itself.
objects:
- *gpu_class
- {<<: *node, metadata: {name: a}, status: {allocatable: {pods: 110}}}
- <<: *slice
  metadata: {name: a}
  spec:
    <<: *by_driver
    nodeName: a
    pool: {<<: *one_slice, name: a}
    devices:
    - {name: odd, novelty: true}
    - {name: d0, attributes: {zone: {ints: [0, 1]}}}
    - {name: d1, attributes: {zone: {ints: [2, 3]}}}
    - {name: d2, attributes: {zone: {int: 1}}}
    - {name: d3, attributes: {zone: {ints: [3, 4]}}}
    - {name: d4, attributes: {zone: {ints: [5]}}}
- <<: *device_claim
  metadata: {name: a}
  spec: {devices: {requests: &pair [{name: gpu, exactly: {deviceClassName: gpu, count: 2}}], constraints: [{matchAttribute: gpu.example.com/zone}]}}
- <<: *device_claim
  metadata: {name: b}
  spec: {devices: {requests: *pair, constraints: [{distinctAttribute: gpu.example.com/zone}]}}
- <<: *device_claim
  metadata: {name: c}
  spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu, selectors: [{cel: {expression: 'device.attributes["gpu.example.com"].zone.includes(4)'}}]}}]}}
- {<<: *device_claim, metadata: {name: d}, spec: *any_gpu}
- {<<: *pod, metadata: {name: a}, spec: {<<: *small, resourceClaims: [{name: gpu, resourceClaimName: a}]}}
- {<<: *pod, metadata: {name: b}, spec: {<<: *small, resourceClaims: [{name: gpu, resourceClaimName: b}]}}
- {<<: *pod, metadata: {name: c}, spec: {<<: *small, resourceClaims: [{name: gpu, resourceClaimName: c}]}}
- {<<: *pod, metadata: {name: d}, spec: {<<: *small, resourceClaims: [{name: gpu, resourceClaimName: d}]}}
expect:
  a: {devices: [d0, d2]}
  b: {devices: [d1, d4]}
  c: {devices: [d3]}
  d: {state: Pending}
