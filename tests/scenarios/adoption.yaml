# Kueue admitted one Job, which kube-scheduler placed, and something of a kind that Muster does not know.
racks: {b0-r0: 6}
objects:
- *gpu_flavor
- *queue_a
- *lq_a
- <<: *job
  metadata: {name: old, uid: u1, labels: *in_a}
  spec: {template: {spec: {<<: [*foreign, *whole]}}}
- <<: *pod
  metadata:
    name: old-x7k2p
    ownerReferences: &job_owns [{apiVersion: batch/v1, kind: Job, name: old, uid: u1, controller: true}]
  spec: {<<: [*foreign, *whole], nodeName: b0-r0-n5}
- &workload
  apiVersion: kueue.x-k8s.io/v1beta1
  kind: Workload
  metadata: {name: job-old-1a2b3, ownerReferences: *job_owns}
  spec: {queueName: a, podSets: [{name: main, count: 1, template: {spec: {<<: [*foreign, *whole]}}}]}
  status:
    conditions: &admitted [{type: QuotaReserved, status: "True"}, {type: Admitted, status: "True"}]
    admission:
      clusterQueue: a
      podSetAssignments: [{name: main, count: 1, flavors: &on_gpu {nvidia.com/gpu: gpu}, resourceUsage: {nvidia.com/gpu: 8}}]
- <<: *workload
  metadata: {name: raycluster-ray-4c5d6, ownerReferences: [{apiVersion: ray.io/v1, kind: RayCluster, name: ray}]}
  status:
    conditions: *admitted
    admission: {clusterQueue: a, podSetAssignments: [{name: main, flavors: *on_gpu, resourceUsage: {nvidia.com/gpu: 16}}]}
- {<<: *job, metadata: {name: new, labels: *in_a}, spec: *two_nodes}
expect:
  old: {state: Running, evictions: 0, nodes: [b0-r0-n5]}
  new: {reason: "in the flavor gpu, needs 16 of nvidia.com/gpu, and the queue a has 8 left"}
