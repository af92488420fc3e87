# Volumes that wait for their first consumer, with storage capacity and attach limits.
racks: {b0-r0: 2, b0-r1: 1}
more:
- &storage {apiVersion: storage.k8s.io/v1}
- &waits {<<: *storage, kind: StorageClass, volumeBindingMode: WaitForFirstConsumer}
- &pvc {apiVersion: v1, kind: PersistentVolumeClaim}
- &once {accessModes: [ReadWriteOnce]}
- &local {<<: *once, storageClassName: local, capacity: {storage: 1Gi}, local: {path: /data}}
- &of_two {kueue.x-k8s.io/pod-group-total-count: "2"}
objects:
- {<<: *waits, metadata: {name: local}, provisioner: kubernetes.io/no-provisioner}
- {<<: *waits, metadata: {name: made}, provisioner: disk.example.com}
- {<<: *storage, kind: CSIDriver, metadata: {name: disk.example.com}, spec: {storageCapacity: true}}
- <<: *storage
  kind: CSIStorageCapacity
  metadata: {name: r1}
  storageClassName: made
  capacity: 10Gi
  nodeTopology: {matchLabels: {example.com/rack: r1}}
- <<: *storage
  kind: CSINode
  metadata: {name: b0-r1-n0}
  spec: {drivers: [{name: disk.example.com, nodeID: n, allocatable: {count: 1}}]}
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: disk-0}
  spec:
    <<: *local
    nodeAffinity:
      required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [b0-r0-n0]}]}]}
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: disk-1}
  spec:
    <<: *local
    nodeAffinity:
      required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [b0-r0-n1]}]}]}
- {<<: *pvc, metadata: {name: gang-0}, spec: {<<: *once, storageClassName: local, resources: {requests: {storage: 1Gi}}}}
- {<<: *pvc, metadata: {name: gang-1}, spec: {<<: *once, storageClassName: local, resources: {requests: {storage: 1Gi}}}}
- {<<: *pvc, metadata: {name: late}, spec: {<<: *once, storageClassName: local, resources: {requests: {storage: 1Gi}}}}
- {<<: *pvc, metadata: {name: first}, spec: {<<: *once, storageClassName: made, resources: {requests: {storage: 1Gi}}}}
- {<<: *pvc, metadata: {name: second}, spec: {<<: *once, storageClassName: made, resources: {requests: {storage: 1Gi}}}}
- {<<: *pvc, metadata: {name: huge}, spec: {<<: *once, storageClassName: made, resources: {requests: {storage: 1Ti}}}}
- {<<: *pod, metadata: {name: gang-0, labels: {kueue.x-k8s.io/pod-group-name: gang}, annotations: *of_two}, spec: {<<: *small, volumes: [{name: v, persistentVolumeClaim: {claimName: gang-0}}]}}
- {<<: *pod, metadata: {name: gang-1, labels: {kueue.x-k8s.io/pod-group-name: gang}, annotations: *of_two}, spec: {<<: *small, volumes: [{name: v, persistentVolumeClaim: {claimName: gang-1}}]}}
- {<<: *pod, metadata: {name: late}, spec: {<<: *small, volumes: [{name: v, persistentVolumeClaim: {claimName: late}}]}}
- {<<: *pod, metadata: {name: first}, spec: {<<: *small, volumes: [{name: v, persistentVolumeClaim: {claimName: first}}]}}
- {<<: *pod, metadata: {name: second}, spec: {<<: *small, volumes: [{name: v, persistentVolumeClaim: {claimName: second}}]}}
- {<<: *pod, metadata: {name: huge}, spec: {<<: *small, volumes: [{name: v, persistentVolumeClaim: {claimName: huge}}]}}
expect:
  gang: {nodes: [b0-r0-n0, b0-r0-n1]}
  late: {reason: "needs the claim late, which finds no volume, and no room to make one"}
  first: {nodes: [b0-r1-n0]}
  second: {state: Pending}
  huge: {reason: "needs the claim huge, which finds no volume, and no room to make one"}
