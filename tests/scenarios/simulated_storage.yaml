# The simulator gives claims the default class, and binds those that do not wait for a pod.
racks: {b0-r0: 1, b0-r1: 1, b0-r2: 1}
more:
- &class {apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: disk.example.com}
- &pvc {apiVersion: v1, kind: PersistentVolumeClaim}
- &pv {apiVersion: v1, kind: PersistentVolume}
- &once {accessModes: [ReadWriteOnce]}
- &asks {<<: *once, resources: {requests: {storage: 2Gi}}}
- &disk {<<: *once, storageClassName: static, csi: {driver: disk.example.com, volumeHandle: disk}}
- &rack {key: example.com/rack, operator: In}
- &on_r0 {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{<<: *rack, values: [r0]}]}]}}}
- &on_r1 {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{<<: *rack, values: [r1]}]}]}}}
- &on_r2 {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{<<: *rack, values: [r2]}]}]}}}
- &within_r1 {allowedTopologies: [{matchLabelExpressions: [{key: example.com/rack, values: [r1]}]}]}
- &within_r2 {allowedTopologies: [{matchLabelExpressions: [{key: example.com/rack, values: [r2]}]}]}
objects:
- {<<: *class, metadata: {name: static}, provisioner: kubernetes.io/no-provisioner}
- {<<: [*class, *within_r2], metadata: {name: zonal}}
- <<: [*class, *within_r1]
  metadata:
    name: first-default
    annotations: {<<: *after_1m, storageclass.kubernetes.io/is-default-class: 'true'}
- <<: [*class, *within_r2]
  metadata:
    name: second-default
    annotations: {<<: *after_10m, storageclass.beta.kubernetes.io/is-default-class: 'true'}
  volumeBindingMode: WaitForFirstConsumer

- {<<: *pv, metadata: {name: tiny}, spec: {<<: [*disk, *on_r0], capacity: {storage: 1Gi}}}
- {<<: *pv, metadata: {name: large}, spec: {<<: [*disk, *on_r0], capacity: {storage: 9Gi}}}
- {<<: *pv, metadata: {name: medium}, spec: {<<: [*disk, *on_r1], capacity: {storage: 3Gi}}}
- {<<: *pv, metadata: {name: named}, spec: {<<: [*disk, *on_r2], capacity: {storage: 2Gi}}}
- <<: *pv
  metadata: {name: prebound}
  spec: {<<: [*disk, *on_r2], capacity: {storage: 2Gi}, claimRef: {namespace: default, name: referred}}
- <<: *pv
  metadata: {name: classless, annotations: *after_1h}
  spec: {<<: [*disk, *on_r0], capacity: {storage: 2Gi}, storageClassName: ''}

- {<<: *pvc, metadata: {name: fitted}, spec: {<<: *asks, storageClassName: static}}
- {<<: *pvc, metadata: {name: fitted, annotations: *after_10m}, spec: {<<: *asks, storageClassName: static}}
- {<<: *pvc, metadata: {name: huge}, spec: {<<: *once, storageClassName: static, resources: {requests: {storage: 1Ti}}}}
- {<<: *pvc, metadata: {name: naming}, spec: {<<: *asks, storageClassName: static, volumeName: named}}
- {<<: *pvc, metadata: {name: referred}, spec: {<<: *asks, storageClassName: static}}
- {<<: *pvc, metadata: {name: beta, annotations: {volume.beta.kubernetes.io/storage-class: zonal}}, spec: *asks}
- {<<: *pvc, metadata: {name: empty}, spec: {<<: *asks, storageClassName: ''}}
- {<<: *pvc, metadata: {name: early}, spec: *asks}
- {<<: *pvc, metadata: {name: late, annotations: *after_1h}, spec: *asks}

- {<<: *pod, metadata: {name: fitted}, spec: &uses_fitted {<<: *small, volumes: [{name: v, persistentVolumeClaim: {claimName: fitted}}]}}
- {<<: *pod, metadata: {name: fitted-again, annotations: *after_1h}, spec: *uses_fitted}
- {<<: *pod, metadata: {name: huge}, spec: {<<: *small, volumes: [{name: v, persistentVolumeClaim: {claimName: huge}}]}}
- {<<: *pod, metadata: {name: naming}, spec: {<<: *small, volumes: [{name: v, persistentVolumeClaim: {claimName: naming}}]}}
- {<<: *pod, metadata: {name: referred}, spec: {<<: *small, volumes: [{name: v, persistentVolumeClaim: {claimName: referred}}]}}
- {<<: *pod, metadata: {name: beta}, spec: {<<: *small, volumes: [{name: v, persistentVolumeClaim: {claimName: beta}}]}}
- {<<: *pod, metadata: {name: empty}, spec: {<<: *small, volumes: [{name: v, persistentVolumeClaim: {claimName: empty}}]}}
- {<<: *pod, metadata: {name: early}, spec: {<<: *small, volumes: [{name: v, persistentVolumeClaim: {claimName: early}}]}}
- {<<: *pod, metadata: {name: late}, spec: {<<: *small, volumes: [{name: v, persistentVolumeClaim: {claimName: late}}]}}
earlier:
  30s:
    early: {reason: "needs the claim early, which is not bound to a volume"}
  30m:
    empty: {reason: "needs the claim empty, which is not bound to a volume"}
expect:
  fitted: {nodes: [b0-r1-n0]}
  fitted-again: {nodes: [b0-r1-n0]}
  huge: {reason: "needs the claim huge, which is not bound to a volume"}
  naming: {nodes: [b0-r2-n0]}
  referred: {nodes: [b0-r2-n0]}
  beta: {nodes: [b0-r2-n0]}
  empty: {nodes: [b0-r0-n0]}
  early: {nodes: [b0-r1-n0]}
  late: {nodes: [b0-r2-n0]}
