# A pod does not join a claim whose room is promised or reserved to other work.
objects:
- *urgent_class
- *gpu_class
- {<<: *node, metadata: {name: a, labels: {at: a}}, status: &no_gpus {allocatable: {pods: 110, cpu: 2}}}
- {<<: *node, metadata: {name: b, labels: {at: b}}, status: *no_gpus}
- {<<: *node, metadata: {name: c, labels: {at: c}}, status: *no_gpus}
- {<<: *slice, metadata: {name: a}, spec: {<<: *by_driver, nodeName: a, pool: {<<: *one_slice, name: a}, devices: [{name: gpu-0}]}}
- {<<: *device_claim, metadata: {name: common}, spec: *any_gpu}
- {<<: *claim_template, metadata: {name: gpu}, spec: {spec: *any_gpu}}
- <<: *job
  metadata: {name: first, annotations: *for_an_hour}
  spec: &user {activeDeadlineSeconds: 7300, template: {spec: {<<: *small, nodeSelector: {at: a}, resourceClaims: [{name: gpu, resourceClaimName: common}]}}}
- <<: *pod
  metadata: {name: reserved, annotations: {<<: *after_1m, muster.dev/runs-for: 10m}}
  spec: {<<: *small, nodeSelector: {at: a}, resourceClaims: &own [{name: gpu, resourceClaimTemplateName: gpu}]}
- {<<: *job, metadata: {name: joiner, annotations: {<<: *for_an_hour, muster.dev/submit-at: 50m}}, spec: *user}

- {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: b}, spec: {drivers: [{name: disk, allocatable: {count: 1}}]}}
- {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: disk}, provisioner: disk}
- &claim {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: one}, spec: {storageClassName: disk}}
- {<<: *claim, metadata: {name: other}}
- <<: *job
  metadata: {name: attached}
  spec: {template: {spec: {<<: *small, nodeSelector: {at: b}, volumes: [{name: v, persistentVolumeClaim: {claimName: one}}]}}}
- <<: *pod
  metadata: {name: attaches, annotations: *after_10m}
  spec: {<<: *small, priorityClassName: urgent, nodeSelector: {at: b}, volumes: [{name: v, persistentVolumeClaim: {claimName: other}}]}

# One pod gets its claim and is bound while the room of the other is still being cleared.
- {<<: *slice, metadata: {name: c}, spec: {<<: *by_driver, nodeName: c, pool: {<<: *one_slice, name: c}, devices: *two_devices}}
- {<<: *pod, metadata: {name: busy}, spec: &one_core {<<: *small, nodeSelector: {at: c}, containers: [{<<: *main, resources: {requests: {cpu: 1}}}]}}
- <<: *job
  metadata: {name: cores, annotations: *after_10m}
  spec: {parallelism: 2, template: {spec: {<<: *one_core, priorityClassName: urgent, resourceClaims: *own}}}
expect:
  reserved: {started: 1h}
  joiner: {started: 1h10m}
  attached: {state: Pending, evictions: 1}
  attaches: {started: 10m30s}
  cores: {state: Running, size: 2}
