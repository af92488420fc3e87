live: true
racks: {b0-r0: 1, b0-r1: 1}
objects:
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: disk}
  spec:
    capacity: {storage: 1Gi}
    accessModes: [ReadWriteOncePod]
    csi: {driver: disk.example.com, volumeHandle: disk}
    nodeAffinity:
      required:
        nodeSelectorTerms: [{matchExpressions: [{key: example.com/rack, operator: In, values: [r1]}]}]
- &claim
  apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: data, annotations: {pv.kubernetes.io/bind-completed: "yes"}}
  spec: {volumeName: disk, accessModes: [ReadWriteOncePod], resources: &size {requests: {storage: 1Gi}}}
- {<<: *claim, metadata: {name: unbound}, spec: {accessModes: [ReadWriteOnce], resources: *size}}
- <<: *pod
  metadata: {name: first}
  spec: &uses_data {<<: *small, volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}
- {<<: *pod, metadata: {name: second}, spec: *uses_data}
- <<: *pod
  metadata: {name: early}
  spec: {<<: *small, volumes: [{name: data, persistentVolumeClaim: {claimName: unbound}}]}
expect:
  first: {nodes: [b0-r1-n0]}
  second:
    reason: >-
      needs room for 1 pod; the cluster has none (1 cannot reach its volume,
      1 is ruled out by a single-pod claim in use)
  early: {reason: "needs the claim unbound, which is not bound to a volume"}
