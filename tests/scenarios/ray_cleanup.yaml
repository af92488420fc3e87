# A dump of a RayCluster that is being deleted. The Job that cleans up after it needs no quota.
racks: {b0-r0: 1}
objects:
- <<: *ray
  metadata: {name: ray, uid: u1, labels: *in_a, deletionTimestamp: "2026-01-01T00:00:00Z", finalizers: [example.com/cleanup]}
  spec: {headGroupSpec: *a_node}
- <<: *job
  metadata:
    name: cleanup
    ownerReferences: [{apiVersion: ray.io/v1, kind: RayCluster, name: ray, uid: u1, controller: true}]
  spec: {template: {metadata: {labels: {ray.io/node-type: redis-cleanup}}, spec: *small}}
expect:
  cleanup: {state: Running, started: 0s}
