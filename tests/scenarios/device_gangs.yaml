# Claims go with topology and preemption, and their devices come back when their pods end.
racks: {b0-r0: 2, b0-r1: 2}
objects:
- *gpu_class
- *urgent_class
- {<<: *slice, metadata: {name: b0-r0-n0}, spec: {<<: *by_driver, nodeName: b0-r0-n0, pool: {<<: *one_slice, name: b0-r0-n0}, devices: *two_devices}}
- {<<: *slice, metadata: {name: b0-r1-n0}, spec: {<<: *by_driver, nodeName: b0-r1-n0, pool: {<<: *one_slice, name: b0-r1-n0}, devices: *two_devices}}
- {<<: *slice, metadata: {name: b0-r1-n1}, spec: {<<: *by_driver, nodeName: b0-r1-n1, pool: {<<: *one_slice, name: b0-r1-n1}, devices: *two_devices}}
- {<<: *claim_template, metadata: {name: pair}, spec: {spec: *two_gpus}}
- <<: *job
  metadata: {name: train}
  spec:
    <<: *two
    template: &claiming
      metadata: {annotations: *in_rack}
      spec: &claims {<<: *small, resourceClaims: [{name: gpu, resourceClaimTemplateName: pair}]}
- <<: *job
  metadata: {name: urgent, annotations: {muster.dev/submit-at: 1m, muster.dev/runs-for: 2m}}
  spec: {<<: *two, template: {<<: *claiming, spec: {<<: *claims, priorityClassName: urgent}}}
earlier:
  30s:
    train: {nodes: [b0-r1-n0, b0-r1-n1], devices: [gpu-0, gpu-1, gpu-0, gpu-1]}
expect:
  urgent: {started: 90s, nodes: [b0-r1-n0, b0-r1-n1]}
  train: {evictions: 1, started: 210s, state: Running}
