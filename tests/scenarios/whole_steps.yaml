# A Ray replica of two hosts and a Volcano partition come and go whole.
racks: {b0-r0: 5, b1-r0: 5}
settings: {schedulerNames: [volcano]}
objects:
- *urgent_class
- <<: *ray
  metadata: {name: ray}
  spec:
    <<: *autoscaled
    workerGroupSpecs:
    - {groupName: gpu, replicas: 3, minReplicas: 1, numOfHosts: 2, template: {spec: {<<: *whole, nodeSelector: &b0 {example.com/block: b0}}}}
- <<: *volcano_job
  metadata: {name: parts}
  spec:
    minAvailable: 2
    tasks:
    - name: work
      replicas: 6
      partitionPolicy: {totalPartitions: 3, partitionSize: 2, minPartitions: 1}
      template: {spec: {<<: *bare, nodeSelector: &b1 {example.com/block: b1}}}
- <<: *job
  metadata: {name: first, annotations: &for_a_while {muster.dev/submit-at: 10m, muster.dev/runs-for: 10m}}
  spec: {<<: *two, template: {spec: {<<: *whole, priorityClassName: urgent, nodeSelector: *b0}}}
- <<: *job
  metadata: {name: second, annotations: *for_a_while}
  spec: {<<: *two, template: {spec: {<<: *whole, priorityClassName: urgent, nodeSelector: *b1}}}
earlier:
  5m: {ray: {size: 5}, parts: {size: 4}}
  15m: {ray: {size: 3}, parts: {size: 2}, first: {state: Running}, second: {state: Running}}
expect:
  ray: {state: Running, started: 0s, size: 5}
  parts: {state: Running, started: 0s, size: 4}
