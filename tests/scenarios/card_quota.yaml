# Each spelling of a share is charged, by the cards of its flavor.
objects:
- <<: *node
  metadata: {name: large, labels: {size: large}, annotations: {volcano.sh/node-vgpu-register: "A,10,40000,T,true,hami-core:B,10,40000,T,true,hami-core:C,10,40000,T,true,hami-core:"}}
  status: &no_gpus {allocatable: {pods: 110}}
- <<: *node
  metadata: {name: little, annotations: {volcano.sh/node-vgpu-register: "D,10,8000,T,true,hami-core:"}}
  status: *no_gpus
- {<<: *flavor, metadata: {name: large}, spec: {nodeLabels: {size: large}}}
- *lq_a
- *lq_b
- <<: *cq
  metadata: {name: a}
  spec:
    namespaceSelector: {}
    resourceGroups:
    - coveredResources: [volcano.sh/vgpu-number, volcano.sh/vgpu-memory, volcano.sh/vgpu-memory-percentage]
      flavors:
      - name: large
        resources:
        - {name: volcano.sh/vgpu-number, nominalQuota: 10}
        - {name: volcano.sh/vgpu-memory, nominalQuota: 24000}
        - {name: volcano.sh/vgpu-memory-percentage, nominalQuota: 1000}
- <<: *cq
  metadata: {name: b}
  spec: {namespaceSelector: {}, resourceGroups: [{<<: *covers, flavors: [{name: large, resources: [{name: nvidia.com/gpu, nominalQuota: 1}]}]}]}
- <<: *job
  metadata: {name: a-whole, labels: *in_a}
  spec: {suspend: true, template: {spec: {<<: *small, containers: [{<<: *main, resources: {limits: {volcano.sh/vgpu-number: 1}}}]}}}
- <<: *job
  metadata: {name: b-two-cards, labels: *in_a}
  spec: {suspend: true, template: {spec: {<<: *small, containers: [{<<: *main, resources: {limits: {volcano.sh/vgpu-number: 2, volcano.sh/vgpu-memory: 20000}}}]}}}
- <<: *job
  metadata: {name: c-percent, labels: *in_a}
  spec: &percent {suspend: true, template: {spec: {<<: *small, containers: [{<<: *main, resources: {limits: {volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory-percentage: 40}}}]}}}
- {<<: *job, metadata: {name: d-percent, labels: *in_a}, spec: *percent}
- {<<: *job, metadata: {name: half-1, labels: *in_b}, spec: &half_card {suspend: true, template: {metadata: {annotations: {gpu-memory: "20000"}}, spec: *small}}}
- {<<: *job, metadata: {name: half-2, labels: *in_b}, spec: *half_card}
- {<<: *job, metadata: {name: half-3, labels: *in_b}, spec: *half_card}
- <<: *pod
  metadata: {name: sidecar}
  spec: {<<: *small, initContainers: [{name: side, restartPolicy: Always, resources: {limits: {volcano.sh/vgpu-number: 1}}}]}
- {<<: *pod, metadata: {name: unnamed, annotations: {gpu-fraction: "0.5", gpu-fraction-container-name: other}}, spec: *small}
- {<<: *volcano_queue, metadata: {name: capped}, spec: {capability: {nvidia.com/gpu: 1}}}
- <<: *volcano_job
  metadata: {name: by-number}
  spec: {schedulerName: muster, queue: capped, tasks: [{<<: *task, replicas: 2, template: {spec: {containers: [{<<: *main, resources: {limits: {volcano.sh/vgpu-number: 1}}}]}}}]}
expect:
  by-number: {reason: "needs 2 of nvidia.com/gpu, and the queue volcano/capped can never have over 1"}
  a-whole: {state: Pending}
  b-two-cards: {state: Pending}
  c-percent: {state: Running}
  d-percent: {state: Pending}
  half-1: {state: Running}
  half-2: {state: Running}
  half-3: {state: Pending}
  sidecar: {reason: "its init container side asks for volcano.sh/vgpu-number, which the device plugin gives only to regular containers"}
  unnamed: {state: Pending}
summary: {gpus: 4}
