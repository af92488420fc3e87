racks: {b0-r0: 1}
objects:
- *gpu_class
- <<: *slice
  metadata: {name: cards}
  spec:
    <<: *by_driver
    nodeName: b0-r0-n0
    pool: {<<: *one_slice, name: cards}
    devices:
    - {name: a0, attributes: {model: {string: a}, resource.kubernetes.io/pcieRoot: {string: p0}}}
    - {name: a1, attributes: {model: {string: a}, resource.kubernetes.io/pcieRoot: {string: p1}}}
    - {name: a2, attributes: {model: {string: a}, resource.kubernetes.io/pcieRoot: {string: p1}}}
    - {name: b0, attributes: {model: {string: b}, resource.kubernetes.io/pcieRoot: {string: p0}}}
    - {name: b1, attributes: {model: {string: b}, resource.kubernetes.io/pcieRoot: {string: p1}}}
    - {name: c0, attributes: {model: {string: c}, resource.kubernetes.io/pcieRoot: {string: p0}}}
    - {name: c1, attributes: {model: {string: c}, resource.kubernetes.io/pcieRoot: {string: p0}}}
    - {name: c2, attributes: {model: {string: c}, resource.kubernetes.io/pcieRoot: {string: p1}}}
    - {name: hot, attributes: {model: {string: d}}, taints: [{key: hot, effect: NoSchedule}]}
- <<: *device_claim
  metadata: {name: a-near}
  spec:
    devices:
      requests: [{name: gpu, exactly: {deviceClassName: gpu, count: 2, selectors: [{cel: {expression: 'device.attributes["gpu.example.com"].model == "a"'}}]}}]
- {<<: *pod, metadata: {name: a-near}, spec: {<<: *small, resourceClaims: [{name: gpu, resourceClaimName: a-near}]}}
- <<: *device_claim
  metadata: {name: b-all}
  spec:
    devices:
      requests: [{name: gpu, exactly: {deviceClassName: gpu, allocationMode: All, selectors: [{cel: {expression: 'device.attributes["gpu.example.com"].model == "b"'}}]}}]
- {<<: *pod, metadata: {name: b-all}, spec: {<<: *small, resourceClaims: [{name: gpu, resourceClaimName: b-all}]}}
- <<: *device_claim
  metadata: {name: c-apart}
  spec:
    devices:
      requests: [{name: gpu, exactly: {deviceClassName: gpu, count: 2, selectors: [{cel: {expression: 'device.attributes["gpu.example.com"].model == "c"'}}]}}]
      constraints: [{distinctAttribute: resource.kubernetes.io/pcieRoot}]
- {<<: *pod, metadata: {name: c-apart}, spec: {<<: *small, resourceClaims: [{name: gpu, resourceClaimName: c-apart}]}}
- <<: *device_claim
  metadata: {name: d-second}
  spec:
    devices:
      requests:
      - name: gpu
        firstAvailable:
        - {name: b, deviceClassName: gpu, selectors: [{cel: {expression: 'device.attributes["gpu.example.com"].model == "b"'}}]}
        - {name: a, deviceClassName: gpu, selectors: [{cel: {expression: 'device.attributes["gpu.example.com"].model == "a"'}}]}
- {<<: *pod, metadata: {name: d-second}, spec: {<<: *small, resourceClaims: [{name: gpu, resourceClaimName: d-second}]}}
- <<: *device_claim
  metadata: {name: e-shy}
  spec:
    devices:
      requests: [{name: gpu, exactly: {deviceClassName: gpu, selectors: [{cel: {expression: 'device.attributes["gpu.example.com"].model == "d"'}}]}}]
- {<<: *pod, metadata: {name: e-shy}, spec: {<<: *small, resourceClaims: [{name: gpu, resourceClaimName: e-shy}]}}
- <<: *device_claim
  metadata: {name: f-bold}
  spec:
    devices:
      requests: [{name: gpu, exactly: {deviceClassName: gpu, tolerations: [{key: hot, operator: Exists}], selectors: [{cel: {expression: 'device.attributes["gpu.example.com"].model == "d"'}}]}}]
- {<<: *pod, metadata: {name: f-bold}, spec: {<<: *small, resourceClaims: [{name: gpu, resourceClaimName: f-bold}]}}
- <<: *device_claim
  metadata: {name: g-admin}
  spec:
    devices:
      requests: [{name: gpu, exactly: {deviceClassName: gpu, adminAccess: true, selectors: [{cel: {expression: 'device.attributes["gpu.example.com"].model == "b"'}}]}}]
- {<<: *pod, metadata: {name: g-admin}, spec: {<<: *small, resourceClaims: [{name: gpu, resourceClaimName: g-admin}]}}
- <<: *device_claim
  metadata: {name: errs}
  spec:
    devices:
      requests: [{name: gpu, exactly: {deviceClassName: gpu, selectors: [{cel: {expression: 'device.attributes["gpu.example.com"].age > 1'}}]}}]
- {<<: *pod, metadata: {name: errs}, spec: {<<: *small, resourceClaims: [{name: gpu, resourceClaimName: errs}]}}
- <<: *device_claim
  metadata: {name: odd}
  spec:
    devices:
      requests: [{name: gpu, exactly: {deviceClassName: gpu, selectors: [{cel: {expression: 'isURL(device.driver)'}}]}}]
- {<<: *pod, metadata: {name: odd}, spec: {<<: *small, resourceClaims: [{name: gpu, resourceClaimName: odd}]}}
- <<: *device_claim
  metadata: {name: classless}
  spec:
    devices:
      requests: [{name: gpu, exactly: {deviceClassName: other}}]
- {<<: *pod, metadata: {name: classless}, spec: {<<: *small, resourceClaims: [{name: gpu, resourceClaimName: classless}]}}
- {<<: *pod, metadata: {name: claimless}, spec: {<<: *small, resourceClaims: [{name: gpu, resourceClaimName: claimless}]}}
expect:
  a-near: {devices: [a1, a2]}
  b-all: {devices: [b0, b1]}
  c-apart: {devices: [c0, c2]}
  d-second: {devices: [a0]}
  e-shy: {reason: needs room for 1 pod; the cluster has none (1 has no suitable devices of the class gpu)}
  f-bold: {devices: [hot]}
  g-admin: {devices: [b0]}
  errs:
    reason: >-
      needs the device claim errs, which has a selector that fails on the device
      gpu.example.com/cards/a0: no such key: age
  odd:
    reason: >-
      needs the device claim odd, which cannot be used: a selector: the function isURL is not
      supported, or not with these arguments
  classless: {reason: "needs the device claim classless, which names the missing DeviceClass other"}
  claimless: {reason: "needs the device claim claimless, which does not exist"}
