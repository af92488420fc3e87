# Partitions overlap by their counters, and a shared device has only so much.
racks: {b0-r0: 2}
objects:
- *gpu_class
- <<: *slice
  metadata: {name: cut}
  spec:
    <<: *by_driver
    nodeName: b0-r0-n0
    pool: {<<: *one_slice, name: cut}
    sharedCounters: [{name: card, counters: {memory: {value: 80Gi}}}]
    devices:
    - {name: half-0, capacity: {memory: {value: 40Gi}}, consumesCounters: [{counterSet: card, counters: {memory: {value: 40Gi}}}]}
    - {name: half-1, capacity: {memory: {value: 40Gi}}, consumesCounters: [{counterSet: card, counters: {memory: {value: 40Gi}}}]}
    - {name: all, capacity: {memory: {value: 80Gi}}, consumesCounters: [{counterSet: card, counters: {memory: {value: 80Gi}}}]}
- <<: *slice
  metadata: {name: shared}
  spec:
    <<: *by_driver
    nodeName: b0-r0-n1
    pool: {<<: *one_slice, name: shared}
    devices:
    - name: link
      allowMultipleAllocations: true
      capacity: {speed: {value: 10, requestPolicy: {default: 1, validRange: {min: 1, step: 3}}}}
- <<: *slice
  metadata: {name: torn}
  spec:
    driver: npu.example.com
    nodeName: b0-r0-n1
    pool: {name: torn, generation: 2, resourceSliceCount: 2}
    devices: [{name: npu}]
- {<<: *gpu_class, metadata: {name: npu}, spec: {selectors: [{cel: {expression: device.driver == "npu.example.com"}}]}}
- <<: *device_claim
  metadata: {name: a-half}
  spec:
    devices:
      requests: [{name: gpu, exactly: {deviceClassName: gpu, capacity: {requests: {memory: 10Gi}}}}]
- {<<: *pod, metadata: {name: a-half}, spec: {<<: *small, resourceClaims: [{name: gpu, resourceClaimName: a-half}]}}
- <<: *device_claim
  metadata: {name: b-all}
  spec:
    devices:
      requests: [{name: gpu, exactly: {deviceClassName: gpu, capacity: {requests: {memory: 80Gi}}}}]
- {<<: *pod, metadata: {name: b-all}, spec: {<<: *small, resourceClaims: [{name: gpu, resourceClaimName: b-all}]}}
- <<: *device_claim
  metadata: {name: c-half}
  spec:
    devices:
      requests: [{name: gpu, exactly: {deviceClassName: gpu, capacity: {requests: {memory: 10Gi}}}}]
- {<<: *pod, metadata: {name: c-half}, spec: {<<: *small, resourceClaims: [{name: gpu, resourceClaimName: c-half}]}}
- <<: *device_claim
  metadata: {name: d-five}
  spec:
    devices:
      requests: [{name: gpu, exactly: {deviceClassName: gpu, capacity: {requests: {speed: 5}}}}]
- {<<: *pod, metadata: {name: d-five}, spec: {<<: *small, resourceClaims: [{name: gpu, resourceClaimName: d-five}]}}
- <<: *device_claim
  metadata: {name: e-two}
  spec:
    devices:
      requests: [{name: gpu, exactly: {deviceClassName: gpu, capacity: {requests: {speed: 2}}}}]
- {<<: *pod, metadata: {name: e-two}, spec: {<<: *small, resourceClaims: [{name: gpu, resourceClaimName: e-two}]}}
- <<: *device_claim
  metadata: {name: f-one}
  spec:
    devices:
      requests: [{name: gpu, exactly: {deviceClassName: gpu, capacity: {requests: {speed: 1}}}}]
- {<<: *pod, metadata: {name: f-one}, spec: {<<: *small, resourceClaims: [{name: gpu, resourceClaimName: f-one}]}}
- <<: *device_claim
  metadata: {name: npu}
  spec:
    devices:
      requests: [{name: npu, exactly: {deviceClassName: npu}}]
- {<<: *pod, metadata: {name: npu}, spec: {<<: *small, resourceClaims: [{name: gpu, resourceClaimName: npu}]}}
expect:
  a-half: {devices: [half-0]}
  b-all: {state: Pending}
  c-half: {devices: [half-1]}
  d-five: {devices: [gpu.example.com/shared/link]}
  e-two: {state: Pending}
  f-one: {state: Running}
  npu:
    reason: >-
      needs the device claim npu, which matches no device; the pool npu.example.com/torn is
      incomplete, with 1 of its 2 slices
