# A node that is to go is no domain of a spread, in the plan or when its pod is replaced. So nothing
# is bought meanwhile, and a pod that tolerates every taint does not come back. `minDomains` keeps
# as many nodes as it names.
settings: *autoscale
objects:
- <<: *node_group
  metadata: {name: hosts, annotations: {<<: *machines, capacity.cluster-autoscaler.kubernetes.io/labels: pool=hosts}}
  spec: {replicas: 4}
- <<: *node_group
  metadata: {name: three, annotations: {<<: *machines, capacity.cluster-autoscaler.kubernetes.io/labels: pool=three}}
  spec: {replicas: 4}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web}
  spec:
    replicas: 4
    template:
      metadata: {labels: &web {app: web}}
      spec:
        <<: *small
        nodeSelector: {pool: hosts}
        tolerations: [{operator: Exists}]
        topologySpreadConstraints:
        - &evenly {<<: *by_host, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: *web}}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: api}
  spec:
    replicas: 4
    template:
      metadata: {labels: &api {app: api}}
      spec:
        <<: *small
        nodeSelector: {pool: three}
        topologySpreadConstraints: [{<<: *evenly, minDomains: 3, labelSelector: {matchLabels: *api}}]
expect:
  web: {state: Running, size: 4}
  api: {state: Running, size: 4}
summary: {nodes: 4}
scaling: [10m46s ScaleDown 2 hosts, 10m46s ScaleDown 1 three, 20m56s ScaleDown 1 hosts]
