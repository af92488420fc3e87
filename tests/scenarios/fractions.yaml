# A share never spans two cards, and a card that is shared is no whole GPU.
objects:
- <<: *node
  metadata: {name: n0, labels: {nvidia.com/gpu.memory: "16000"}}
  status: {allocatable: {pods: 110, nvidia.com/gpu: 3}}
- {<<: *node, metadata: {name: used}, status: {allocatable: {pods: 110, nvidia.com/gpu: 1}}}
- {<<: *pod, metadata: {name: old, annotations: {gpu-fraction: "0.9"}}, spec: {<<: *small, nodeName: used}}
- {<<: *pod, metadata: {name: a, annotations: {gpu-fraction: "0.6", muster.dev/runs-for: 1m}}, spec: *small}
- {<<: *pod, metadata: {name: b, annotations: {gpu-fraction: "0.6"}}, spec: *small}
- <<: *pod
  metadata: {name: c}
  spec: &one_gpu {<<: *small, containers: [{<<: *main, resources: {limits: {nvidia.com/gpu: 1}}}]}
- {<<: *pod, metadata: {name: d, annotations: {gpu-fraction: "0.5"}}, spec: *small}
- {<<: *pod, metadata: {name: e, annotations: {gpu-memory: "6400"}}, spec: *small}
- {<<: *pod, metadata: {name: f}, spec: *one_gpu}
- {<<: *pod, metadata: {name: zero, annotations: {gpu-fraction: "0"}}, spec: *small}
- {<<: *pod, metadata: {name: much, annotations: {gpu-fraction: "1.5"}}, spec: *small}
- {<<: *pod, metadata: {name: word, annotations: {gpu-fraction: "half"}}, spec: *small}
earlier:
  30s:
    a: {devices: [gpu-0]}
    b: {devices: [gpu-1]}
    c: {size: 1, devices: []}
    d: {state: Pending}
    e: {devices: [gpu-0]}
expect:
  old: {devices: [gpu-0]}
  d: {started: 1m, devices: [gpu-0]}
  f: {state: Pending}
  zero: {reason: 'gpu-fraction: "0" is not a number above 0 and below 1'}
  much: {reason: 'gpu-fraction: "1.5" is not a number above 0 and below 1'}
  word: {reason: 'gpu-fraction: "half" is not a number above 0 and below 1'}
