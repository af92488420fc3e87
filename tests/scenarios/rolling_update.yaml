# A service's new replica has the place of the one that it replaces, though other work has reserved
# the quota.
racks: {b0-r0: 2}
objects:
- *gpu_flavor
- {<<: *cq, metadata: {name: a}, spec: *quota_8}
- *lq_a
- {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, uid: u1, labels: *in_a}, spec: {<<: *a_node, replicas: 1}}
- <<: *pod
  metadata:
    name: web-old-1
    labels: {pod-template-hash: old}
    annotations: {muster.dev/delete-at: 1h}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-old, uid: r1, controller: true}]
  spec: *whole
- {<<: *job, metadata: {name: batch, labels: *in_a, annotations: *after_1m}, spec: *one_node}
expect:
  web: {state: Running, size: 1}
  batch: {state: Pending}
