# The preemptor needs one host of the first replica. That replica goes, and the second is the minimum.
racks: {b0-r0: 4}
objects:
- *urgent_class
- <<: *ray
  metadata: {name: ray}
  spec:
    <<: *autoscaled
    workerGroupSpecs: [{<<: *a_node, groupName: gpu, replicas: 2, minReplicas: 1, numOfHosts: 2}]
- <<: *pod
  metadata: {name: urgent, annotations: *after_10m}
  spec: {<<: *whole, priorityClassName: urgent, nodeSelector: {kubernetes.io/hostname: b0-r0-n1}}
expect:
  urgent: {started: 10m30s}
  ray: {state: Running, started: 0s, size: 3}
