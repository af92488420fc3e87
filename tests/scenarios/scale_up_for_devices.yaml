# A group with no nodes is bought from for a part of a GPU, and for a claim.
settings: *autoscale
objects:
- *gpu_class
- {<<: *node_group, metadata: {name: plugin, annotations: *machines}}
- <<: *node_group
  metadata:
    name: driver
    annotations:
      <<: *machines
      capacity.cluster-autoscaler.kubernetes.io/gpu-type: ""
      capacity.cluster-autoscaler.kubernetes.io/dra-driver: gpu.example.com
- {<<: *device_claim, metadata: {name: gpus}, spec: *two_gpus}
- {<<: *pod, metadata: {name: half, annotations: {<<: *after_1m, gpu-fraction: "0.5"}}, spec: *small}
- {<<: *pod, metadata: {name: claims, annotations: *after_10m}, spec: {<<: *small, resourceClaims: [{name: gpu, resourceClaimName: gpus}]}}
expect:
  half: {started: 4m, nodes: [plugin-0]}
  claims: {started: 13m, nodes: [driver-0], devices: [gpu-0, gpu-1]}
summary: {gpus: 16, freeGpus: 13}
scaling: [1m ScaleUp 1 plugin, 10m ScaleUp 1 driver]
