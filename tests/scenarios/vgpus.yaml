objects:
- <<: *node
  metadata:
    name: soft
    annotations: {volcano.sh/node-vgpu-register: "A,2,16000,NVIDIA-T4,true,hami-core:B,2,16000,NVIDIA-T4,false,hami-core:"}
  status: &no_gpus {allocatable: {pods: 110}}
- <<: *node
  metadata: {name: cut, annotations: {volcano.sh/node-vgpu-register: "C,7,40960,NVIDIA-A100-PCIE-40GB,true,mig:"}}
  status: *no_gpus
- {<<: *node, metadata: {name: broken, annotations: {volcano.sh/node-vgpu-register: "D,many"}}, status: *no_gpus}
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: volcano-vgpu-device-config, namespace: kube-system}
  data:
    device-config.yaml: |
      nvidia:
        knownMigGeometries:
        - models: [A100-PCIE-40GB]
          allowedGeometries:
          - {group: mixed, geometries: [{memory: 20480, count: 1}, {memory: 5120, count: 1}]}
          - {group: halves, geometries: [{memory: 20480, count: 2}]}
- <<: *pod
  metadata: {name: old, annotations: {volcano.sh/vgpu-ids-new: "A,NVIDIA,10000,0:"}}
  spec:
    <<: *small
    nodeName: soft
    containers: [{<<: *main, resources: {limits: {volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 10000}}}]
- <<: *pod
  metadata: {name: a, annotations: {volcano.sh/vgpu-mode: mig}}
  spec: {<<: *small, containers: [{<<: *main, resources: {limits: {volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 3000}}}]}
- <<: *pod
  metadata: {name: b}
  spec: {<<: *small, containers: [{<<: *main, resources: {limits: {volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 8000}}}]}
- <<: *pod
  metadata: {name: c}
  spec: {<<: *small, containers: [{<<: *main, resources: {limits: {volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 8000}}}]}
- <<: *pod
  metadata: {name: d}
  spec: {<<: *small, containers: [{<<: *main, resources: {limits: {volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 1000}}}]}
- <<: *pod
  metadata: {name: e}
  spec: {<<: *small, containers: [{<<: *main, resources: {limits: {volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 1000}}}]}
expect:
  a: {devices: ["C[mixed-1]"]}
  b: {devices: ["C[mixed-0]"]}
  c: {state: Pending}
  d: {nodes: [soft], devices: [A]}
  e: {state: Pending}
