racks: {b0-r0: 1}
objects:
- *gpu_class
- <<: *slice
  metadata: {name: cards}
  spec:
    <<: *by_driver
    nodeName: b0-r0-n0
    pool: {<<: *one_slice, name: racks/cards}
    devices: [{name: named}, {name: old, attributes: {year: {int: 2016}}}, {name: sound}]
- <<: &rule {<<: *dra, kind: DeviceTaintRule}
  metadata: {name: by-name, annotations: {muster.dev/delete-at: 10m}}
  spec:
    deviceSelector: {driver: gpu.example.com, pool: racks/cards, device: named}
    taint: &repair {key: repair, effect: NoSchedule}
- <<: *rule
  metadata: {name: by-selector}
  spec:
    deviceSelector:
      deviceClassName: gpu
      selectors: [{cel: {expression: 'device.attributes["gpu.example.com"].year < 2020'}}]
    taint: *repair
- {<<: *rule, metadata: {name: selects-none}, spec: {taint: *repair}}
- {<<: *rule, metadata: {name: elsewhere}, spec: {deviceSelector: {pool: cards}, taint: *repair}}
- {<<: *rule, metadata: {name: informs}, spec: {deviceSelector: {}, taint: {key: note, effect: None}}}
- {<<: *claim_template, metadata: {name: any}, spec: {spec: *any_gpu}}
- <<: *claim_template
  metadata: {name: bold}
  spec:
    spec:
      devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu, tolerations: [{key: repair, operator: Exists}]}}]}
- {<<: *pod, metadata: {name: a}, spec: &claims {<<: *small, resourceClaims: [{name: gpu, resourceClaimTemplateName: any}]}}
- {<<: *pod, metadata: {name: b}, spec: *claims}
- {<<: *pod, metadata: {name: c}, spec: *claims}
- <<: *pod
  metadata: {name: bold, annotations: {muster.dev/submit-at: 20m}}
  spec: {<<: *small, resourceClaims: [{name: gpu, resourceClaimTemplateName: bold}]}
expect:
  a: {devices: [sound], started: 0s}
  b: {devices: [named], started: 10m}
  c: {state: Pending}
  bold: {devices: [old]}
