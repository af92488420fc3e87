# DRA serves a resource on the nodes where no plugin does, and parts of its cards too.
settings: {fractionDeviceClass: parts}
objects:
- {<<: *node, metadata: {name: plugin}, status: {allocatable: {pods: 110, nvidia.com/gpu: 1}}}
- {<<: *node, metadata: {name: driver}, status: {allocatable: {pods: 110}}}
- <<: *gpu_class
  spec: {extendedResourceName: nvidia.com/gpu, selectors: [{cel: {expression: "!device.allowMultipleAllocations"}}]}
- {<<: *gpu_class, metadata: {name: parts}}
- {<<: *slice, metadata: {name: driver}, spec: {<<: *by_driver, nodeName: driver, pool: {<<: *one_slice, name: driver}, devices: [{name: gpu-0}, {name: gpu-1}, {name: gpu-2, allowMultipleAllocations: true, capacity: {memory: {value: 80Gi}}}]}}
- <<: *pod
  metadata: {name: a, annotations: {muster.dev/runs-for: 1m}}
  spec: {<<: *small, containers: [{<<: *main, resources: {limits: {nvidia.com/gpu: 2}}}]}
- <<: *pod
  metadata: {name: b}
  spec: {<<: *small, containers: [{<<: *main, resources: {limits: {nvidia.com/gpu: 1}}}]}
- <<: *pod
  metadata: {name: c}
  spec: {<<: *small, containers: [{<<: *main, resources: {limits: {nvidia.com/gpu: 1}}}]}
- {<<: *pod, metadata: {name: d, annotations: {gpu-fraction: "0.5"}}, spec: *small}
- {<<: *pod, metadata: {name: e, annotations: {gpu-fraction: "0.6"}}, spec: *small}
- {<<: *pod, metadata: {name: f, annotations: {gpu-memory: "40960"}}, spec: *small}
expect:
  a: {nodes: [driver], devices: [gpu-0, gpu-1]}
  b: {nodes: [plugin], devices: []}
  c: {started: 1m, devices: [gpu-0]}
  d: {devices: [gpu-2]}
  e: {state: Pending}
  f: {devices: [gpu-2]}
