objects:
- <<: *node
  metadata:
    name: n0
    labels:
      gpu.intel.com/gpu-numbers: 0.1.2.3
      gpu.intel.com/pci-groups: 0.1_2.3
      telemetry.aware.scheduling.heat/gas-disable-card0: "true"
  status:
    allocatable: {pods: 110, gpu.intel.com/i915: 40, gpu.intel.com/millicores: 4000, gpu.intel.com/tiles: 8}
- <<: *pod
  metadata: {name: a}
  spec: {<<: *small, containers: [{<<: *main, resources: {limits: {gpu.intel.com/i915: 2, gpu.intel.com/millicores: 1200}}}]}
- <<: *pod
  metadata: {name: b}
  spec: {<<: *small, containers: [{<<: *main, resources: {limits: {gpu.intel.com/i915: 1, gpu.intel.com/millicores: 600}}}]}
- <<: *pod
  metadata: {name: c}
  spec: {<<: *small, containers: [{<<: *main, resources: {limits: {gpu.intel.com/i915: 1, gpu.intel.com/millicores: 600}}}]}
- <<: *pod
  metadata: {name: d, annotations: {gas-allow: card3}}
  spec: {<<: *small, containers: [{<<: *main, resources: {limits: {gpu.intel.com/i915: 1, gpu.intel.com/tiles: 2}}}]}
- <<: *pod
  metadata: {name: e, annotations: {gas-allow: card3}}
  spec: {<<: *small, containers: [{<<: *main, resources: {limits: {gpu.intel.com/i915: 1, gpu.intel.com/tiles: 1}}}]}
- <<: *pod
  metadata: {name: linked, annotations: {gas-allocate-xelink: "true"}}
  spec: {<<: *small, containers: [{<<: *main, resources: {limits: {gpu.intel.com/i915: 2, gpu.intel.com/tiles: 2}}}]}
expect:
  a: {devices: [card2, card3]}
  b: {devices: [card1]}
  c: {state: Pending}
  d: {devices: [card3, card3/gt0, card3/gt1]}
  e: {state: Pending}
  linked: {reason: Muster does not honour gas-allocate-xelink}
