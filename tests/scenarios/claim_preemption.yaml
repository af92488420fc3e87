# A claim is taken from all the workloads that share it, and their new pods do not join it again.
objects:
- *urgent_class
- *gpu_class
- {<<: *node, metadata: {name: a, labels: {at: a}}, status: &no_gpus {allocatable: {pods: 110}}}
- {<<: *node, metadata: {name: b, labels: {at: b}}, status: *no_gpus}
- {<<: *node, metadata: {name: c, labels: {at: c}}, status: *no_gpus}
- {<<: *slice, metadata: {name: a}, spec: {<<: *by_driver, nodeName: a, pool: {<<: *one_slice, name: a}, devices: [{name: gpu-0}]}}
- {<<: *slice, metadata: {name: b}, spec: {<<: *by_driver, nodeName: b, pool: {<<: *one_slice, name: b}, devices: [{name: gpu-0}]}}
- {<<: *slice, metadata: {name: c}, spec: {<<: *by_driver, nodeName: c, pool: {<<: *one_slice, name: c}, devices: [{name: gpu-0}]}}
- {<<: *claim_template, metadata: {name: gpu}, spec: {spec: *any_gpu}}
- {<<: *device_claim, metadata: {name: common}, spec: *any_gpu}
- {<<: *device_claim, metadata: {name: guarded}, spec: *any_gpu}
- <<: *job
  metadata: {name: pair}
  spec: {<<: *two, template: &common {spec: {<<: *small, nodeSelector: {at: a}, resourceClaims: [{name: gpu, resourceClaimName: common}]}}}
- {<<: *job, metadata: {name: lone}, spec: {template: *common}}
- <<: *pod
  metadata: {name: taker, annotations: *after_10m}
  spec: &taker {<<: *small, priorityClassName: urgent, nodeSelector: {at: a}, resourceClaims: &own [{name: gpu, resourceClaimTemplateName: gpu}]}
- {<<: *pod, metadata: {name: low}, spec: &guarded {<<: *small, nodeSelector: {at: b}, resourceClaims: [{name: gpu, resourceClaimName: guarded}]}}
- {<<: *pod, metadata: {name: high}, spec: {<<: *guarded, priorityClassName: urgent}}
- {<<: *pod, metadata: {name: too-low, annotations: *after_10m}, spec: {<<: *taker, nodeSelector: {at: b}}}
- {<<: *pod_group, metadata: {name: group}, spec: {schedulingPolicy: {gang: {minCount: 2}}, resourceClaims: *own}}
- <<: *job
  metadata: {name: group}
  spec: {<<: *two, template: {spec: {<<: *small, nodeSelector: {at: c}, schedulingGroup: {podGroupName: group}, resourceClaims: *own}}}
- {<<: *pod, metadata: {name: from-group, annotations: *after_10m}, spec: {<<: *taker, nodeSelector: {at: c}}}
expect:
  pair: {state: Pending, evictions: 1}
  lone: {state: Pending, evictions: 1}
  taker: {started: 10m30s}
  low: {state: Running, evictions: 0}
  too-low: {state: Pending}
  group: {state: Pending, evictions: 1}
  from-group: {state: Running}
summary: {gpus: 3, freeGpus: 0}
