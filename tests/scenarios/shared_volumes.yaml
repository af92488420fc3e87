# Pods that share a claim need one volume, and one attachment, between them.
objects:
- {<<: *node, metadata: {name: a, labels: {kubernetes.io/hostname: a}}}
- {<<: *node, metadata: {name: b, labels: {kubernetes.io/hostname: b}}}
- {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: a}, spec: {drivers: [{name: disk, allocatable: {count: 1}}]}}
- &class {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: local}, provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}
- {<<: *class, metadata: {name: disk}, provisioner: disk}
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: on-b}
  spec:
    {storageClassName: local, capacity: {storage: 1Gi}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [b]}]}]}}}
- &claim {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: local}, spec: {storageClassName: local}}
- {<<: *claim, metadata: {name: common}, spec: {storageClassName: disk}}
- {<<: *claim, metadata: {name: other}, spec: {storageClassName: disk}}
- <<: *job
  metadata: {name: local}
  spec: {parallelism: 3, template: {spec: {<<: *half, volumes: [{name: v, persistentVolumeClaim: {claimName: local}}]}}}
- <<: *job
  metadata: {name: attached}
  spec: {<<: *two, template: {spec: &on_a {<<: *small, nodeSelector: {kubernetes.io/hostname: a}, volumes: [{name: v, persistentVolumeClaim: {claimName: common}}]}}}
- {<<: *pod, metadata: {name: joins, annotations: *after_1m}, spec: *on_a}
- {<<: *pod, metadata: {name: second, annotations: *after_1m}, spec: {<<: *on_a, volumes: [{name: v, persistentVolumeClaim: {claimName: other}}]}}
expect:
  local: {nodes: [b, b]}
  attached: {nodes: [a, a]}
  joins: {nodes: [a]}
  second: {state: Pending}
