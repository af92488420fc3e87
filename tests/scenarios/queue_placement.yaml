# There is quota for all of these, and none of them may be admitted for that alone.
live: true
racks: {b0-r0: 2}
objects:
- *gpu_flavor
- *queue_a
- *lq_a
- {<<: *pod, metadata: {name: agent-0}, spec: {<<: [*foreign, *half], nodeName: b0-r0-n0}}
- {<<: *pod, metadata: {name: agent-1}, spec: {<<: [*foreign, *half], nodeName: b0-r0-n1}}
- {<<: *job, metadata: {name: fragmented, labels: *in_a}, spec: *one_node}
- <<: *job
  metadata: {name: shy, labels: *in_a}
  spec:
    <<: *three
    suspend: true
    template:
      spec:
        <<: *small
        containers: [{<<: *main, resources: {limits: {nvidia.com/gpu: 1}}}]
        affinity:
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
            - {<<: *by_host, labelSelector: {matchLabels: {job-name: shy}}}
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: disk}
  spec:
    capacity: &size {storage: 1Gi}
    accessModes: [ReadWriteOnce]
    csi: {driver: disk.example.com, volumeHandle: disk}
    nodeAffinity:
      required:
        nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [b0-r0-n1]}]}]
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: data, annotations: {pv.kubernetes.io/bind-completed: "yes"}}
  spec: {volumeName: disk, accessModes: [ReadWriteOnce], resources: {requests: *size}}
- <<: *job
  metadata: {name: with-volume, labels: *in_a}
  spec:
    suspend: true
    template:
      spec:
        <<: *small
        containers: [{<<: *main, resources: {limits: {nvidia.com/gpu: 1}}}]
        volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
expect:
  fragmented: {reason: "in the flavor gpu, needs 1 node; the cluster has none (2 are full)"}
  shy:
    reason: >-
      in the flavor gpu, needs room for 3 pods; the cluster has room for 2, as they must not share a node
  with-volume: {nodes: [b0-r0-n1]}
