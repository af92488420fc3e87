# Karpenter's annotation keeps a node: on the node, or on a pod for good or for a time.
settings: *autoscale
objects:
- {<<: *node_group, metadata: {name: pool, annotations: *machines}, spec: {replicas: 4}}
- {<<: *node, metadata: {name: kept, annotations: {cluster.x-k8s.io/machine: pool-kept, karpenter.sh/do-not-disrupt: 'true'}}}
- <<: *pod
  metadata: {name: for-good, annotations: {<<: &free {cluster-autoscaler.kubernetes.io/safe-to-evict: 'true'}, karpenter.sh/do-not-disrupt: 'true'}}
  spec: {<<: *small, nodeName: pool-0}
- {<<: *pod, metadata: {name: for-a-while, annotations: {<<: *free, karpenter.sh/do-not-disrupt: 30m}}, spec: {<<: *small, nodeName: pool-1}}
- {<<: *pod, metadata: {name: not-at-all, annotations: {<<: *free, karpenter.sh/do-not-disrupt: 'false'}}, spec: {<<: *small, nodeName: pool-2}}
expect:
  for-good: {state: Running, nodes: [pool-0]}
summary: {nodes: 2}
scaling: [10m46s ScaleDown 1 pool, 40m36s ScaleDown 1 pool]
