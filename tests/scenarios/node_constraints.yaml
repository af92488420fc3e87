live: true
racks: {b0-r0: 1, b0-r1: 1}
objects:
- <<: *node
  metadata: {name: tainted, labels: {generation: "5"}}
  spec: {taints: [{key: team, value: vision, effect: NoSchedule}]}
- <<: *node
  metadata: {name: tiny, labels: {tiny: "yes"}}
  status: {capacity: {cpu: 6, pods: 1}, allocatable: {cpu: 6, pods: 1}}
- <<: *pod
  metadata: {name: tolerant}
  spec:
    <<: *small
    tolerations: [{key: team, value: vision}]
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchExpressions: [{key: generation, operator: Gt, values: ["4"]}]}]
- {<<: *pod, metadata: {name: intolerant}, spec: {<<: *small, nodeSelector: {generation: "5"}}}
- <<: *pod
  metadata: {name: prefers}
  spec:
    <<: *small
    affinity:
      nodeAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 1, preference: {matchExpressions: [{key: example.com/rack, operator: In, values: [r1]}]}}
- <<: *job
  metadata: {name: ports}
  spec:
    <<: *two
    template:
      spec:
        <<: *small
        nodeSelector: {example.com/block: b0}
        containers: [{<<: *main, ports: [{containerPort: 80, hostPort: 80}]}]
- <<: *job
  metadata: {name: pod-count}
  spec: {<<: *two, template: {spec: {<<: *small, nodeSelector: {tiny: "yes"}}}}
- <<: *pod
  metadata: {name: sidecar}
  spec:
    <<: *small
    nodeSelector: {tiny: "yes"}
    initContainers:
    - {name: proxy, image: none, restartPolicy: Always, resources: {requests: {cpu: 2}}}
    - {name: fetch, image: none, resources: {requests: {cpu: 5}}}
expect:
  tolerant: {nodes: [tainted]}
  intolerant:
    reason: >-
      needs room for 1 pod; the cluster has none (3 do not match its node selector, 1 is tainted)
  prefers: {nodes: [b0-r1-n0]}
  ports: {nodes: [b0-r0-n0, b0-r1-n0]}
  pod-count: {state: Pending, nodes: []}
  sidecar:
    reason: >-
      needs room for 1 pod; the cluster has none (3 do not match its node selector,
      1 has too little cpu even when empty)
