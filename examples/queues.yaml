# Two teams share the sandbox's 128 GPUs. Each may borrow what the other leaves idle, and takes its own
# half back when it needs it. Label a Job with kueue.x-k8s.io/queue-name: vision or speech.
apiVersion: v1
kind: List
items:
- &cluster_queue
  apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: vision}
  spec:
    cohortName: research
    namespaceSelector: {}
    preemption: {withinClusterQueue: LowerPriority, reclaimWithinCohort: Any}
    resourceGroups:
    - coveredResources: [nvidia.com/gpu]
      flavors:
      - name: gpu
        resources: [{name: nvidia.com/gpu, nominalQuota: 64}]
- <<: *cluster_queue
  metadata: {name: speech}
- &local_queue
  apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {name: vision}
  spec: {clusterQueue: vision}
- <<: *local_queue
  metadata: {name: speech}
  spec: {clusterQueue: speech}
