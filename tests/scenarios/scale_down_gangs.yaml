# A gang's nodes stay, however little of them it uses.
settings: *autoscale
objects:
- {<<: *node_group, metadata: {name: pool, annotations: *machines}, spec: {replicas: 3}}
- <<: *job
  metadata: {name: thin}
  spec:
    <<: *two
    template:
      metadata: {annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: 'true'}}
      spec: {<<: *small, containers: [{<<: *main, ports: [{containerPort: 80, hostPort: 80}]}]}
expect:
  thin: {nodes: [pool-0, pool-1], evictions: 0}
scaling: [10m15s ScaleDown 1 pool]
