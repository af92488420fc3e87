# Pods that shun each other keep their nodes. A pod that needs another's company moves after it.
settings: *autoscale
objects:
- {<<: *node_group, metadata: {name: pool, annotations: *machines}, spec: {replicas: 3}}
- <<: *pod
  metadata: {name: apart-0, labels: &apart {app: apart}, annotations: &free {cluster-autoscaler.kubernetes.io/safe-to-evict: 'true'}}
  spec: &shuns
    <<: *small
    nodeName: pool-1
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution: [{<<: *by_host, labelSelector: {matchLabels: *apart}}]
- {<<: *pod, metadata: {name: apart-1, labels: *apart, annotations: *free}, spec: {<<: *shuns, nodeName: pool-2}}
- <<: *pod
  metadata: {name: client, annotations: *free}
  spec:
    <<: *small
    nodeName: pool-0
    affinity:
      podAffinity:
        requiredDuringSchedulingIgnoredDuringExecution: [{<<: *by_host, labelSelector: {matchLabels: &cache {app: cache}}}]
- {<<: *pod, metadata: {name: store, labels: *cache, annotations: *free}, spec: {<<: *small, nodeName: pool-0}}
expect:
  apart-0: {evictions: 0}
  apart-1: {evictions: 0}
  client: {evictions: 1}
  store: {evictions: 1}
summary: {nodes: 2}
scaling: [10m46s ScaleDown 1 pool]
