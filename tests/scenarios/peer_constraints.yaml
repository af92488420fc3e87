live: true
racks: {b0-r0: 2, b0-r1: 2}
objects:
- <<: *pod
  metadata: {name: cache, labels: {app: cache}}
  spec:
    <<: [*foreign, *small]
    nodeName: b0-r1-n1
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
        - {<<: *by_host, labelSelector: {matchLabels: {app: reader}}}
- <<: *pod
  metadata: {name: reader, labels: {app: reader}}
  spec:
    <<: *small
    affinity:
      podAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
        - {<<: *by_rack, labelSelector: {matchLabels: {app: cache}}}
- <<: *job
  metadata: {name: apart}
  spec:
    <<: *three
    template:
      spec:
        <<: *small
        affinity:
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
            - {<<: *by_rack, labelSelector: {matchLabels: {batch.kubernetes.io/job-name: apart}}}
- <<: *job
  metadata: {name: spread}
  spec:
    <<: *four
    template:
      metadata: {labels: {app: spread}}
      spec:
        <<: *small
        topologySpreadConstraints:
        - {<<: *by_host, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: spread}}}
expect:
  reader: {nodes: [b0-r1-n0]}
  apart:
    nodes: []
    reason: >-
      needs room for 3 pods; they do not all fit at once, and the cluster takes 2 of them
      (4 are ruled out by pod anti-affinity)
  spread: {nodes: [b0-r0-n0, b0-r0-n1, b0-r1-n0, b0-r1-n1]}
