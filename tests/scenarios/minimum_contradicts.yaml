# Minimums that contradict each other stop that workload alone.
racks: {b0-r0: 4}
settings: {schedulerNames: [volcano]}
objects:
- <<: *ray
  metadata: {name: ray}
  spec: {<<: *autoscaled, workerGroupSpecs: [{<<: *a_node, groupName: gpu, replicas: 2, minReplicas: 3, maxReplicas: 2}]}
- <<: *pytorch
  metadata: {name: torch}
  spec: {elasticPolicy: {minReplicas: 3, maxReplicas: 2}, pytorchReplicaSpecs: {Worker: {<<: *a_node, replicas: 2}}}
- <<: *volcano_job
  metadata: {name: parts}
  spec: {tasks: [{<<: *task, replicas: 4, partitionPolicy: {totalPartitions: 2, partitionSize: 2, minPartitions: 3}}]}
- <<: *leader_worker_set
  metadata: {name: model}
  spec: {leaderWorkerTemplate: {size: 2, subGroupPolicy: {subGroupSize: 3}, workerTemplate: {spec: *whole}}}
- {<<: *job, metadata: {name: sound}, spec: *a_pair}
expect:
  ray: {reason: "the minimum of gpu, 3, is above its maximum, 2"}
  torch: {reason: "the minimum of worker, 3, is above its maximum, 2"}
  parts: {reason: "partitionPolicy: minPartitions is above totalPartitions"}
  model: {reason: "its size, 2, cannot be divided into sub-groups of 3"}
  sound: {state: Running}
