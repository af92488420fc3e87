# A dump of a RayJob, its RayCluster and their pods. The quota is counted once, and the job can be evicted.
racks: {b0-r0: 3}
objects:
- *gpu_flavor
- {<<: *cq, metadata: {name: a}, spec: {<<: [*quota_8, *preempts]}}
- *lq_a
- *high_class
- apiVersion: ray.io/v1
  kind: RayJob
  metadata: {name: ray, uid: u1, labels: *in_a}
  spec: {shutdownAfterJobFinishes: true, rayClusterSpec: &cluster {headGroupSpec: {template: {spec: *half}}}}
- <<: *ray
  metadata:
    name: ray-x7
    uid: u2
    labels: *in_a
    ownerReferences: [{apiVersion: ray.io/v1, kind: RayJob, name: ray, uid: u1, controller: true}]
  spec: *cluster
- <<: *pod
  metadata:
    name: ray-x7-head
    uid: u3
    labels: {ray.io/node-type: head}
    ownerReferences: [{apiVersion: ray.io/v1, kind: RayCluster, name: ray-x7, uid: u2, controller: true}]
  spec: {<<: *half, nodeName: b0-r0-n2}
- {<<: *job, metadata: {name: beside, labels: *in_a, annotations: {muster.dev/submit-at: 1m}}, spec: {template: {spec: *half}}}
- {<<: *job, metadata: {name: urgent, labels: {<<: [*in_a, *high]}, annotations: {muster.dev/submit-at: 5m}}, spec: *a_node}
earlier:
  2m:
    ray: {kind: RayJob, nodes: [b0-r0-n2, b0-r0-n2]}  # with its submitter
    beside: {started: 1m}
expect:
  urgent: {started: 5m}
  ray: {state: Pending, evictions: 1}
