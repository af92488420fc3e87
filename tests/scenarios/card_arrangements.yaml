# Unlike shares of one gang are rearranged to fit, and memory counts in the plugin's unit.
objects:
- {<<: *node, metadata: {name: two, labels: {at: two}}, status: {allocatable: {pods: 110, nvidia.com/gpu: 2}}}
- <<: *jobset
  metadata: {name: mix}
  spec:
    replicatedJobs:
    - name: large
      template: {spec: {<<: *two, template: {metadata: {annotations: {gpu-fraction: "0.4"}}, spec: &on_two {<<: *small, nodeSelector: {at: two}}}}}
    - name: small
      template: {spec: {<<: *four, template: {metadata: {annotations: {gpu-fraction: "0.3"}}, spec: *on_two}}}
- <<: *node
  metadata: {name: tens, labels: {at: tens}, annotations: {volcano.sh/node-vgpu-register: "A,10,1600,T,true,hami-core:"}}
  status: {allocatable: {pods: 110}}
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: volcano-vgpu-device-config, namespace: kube-system}
  data: {device-config.yaml: "nvidia: {gpuMemoryFactor: 10}"}
- {<<: *pod, metadata: {name: a, annotations: {gpu-memory: "8000"}}, spec: &on_tens {<<: *small, nodeSelector: {at: tens}}}
- {<<: *pod, metadata: {name: b, annotations: {gpu-memory: "8001"}}, spec: *on_tens}
- {<<: *pod, metadata: {name: c, annotations: {gpu-memory: "8000"}}, spec: *on_tens}
expect:
  mix: {state: Running, size: 6}
  a: {devices: [A]}
  b: {state: Pending}
  c: {devices: [A]}
