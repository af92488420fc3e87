# None of these owners replaces a pod before it has ended. Each gang gives its GPUs back and says
# what to do, until the node is declared out of service.
racks: {b0-r0: 6, b0-r1: 7}
settings: {schedulerNames: [volcano]}
objects:
- {<<: *job, metadata: {name: a}, spec: {<<: [*a_pair, *ignores_disruptions]}}
- {<<: *pytorch, metadata: {name: b}, spec: {pytorchReplicaSpecs: {Worker: {replicas: 2, template: {spec: *whole}}}}}
- <<: *volcano_job
  metadata: {name: c, annotations: {muster.dev/submit-at: 1s}}
  spec: {maxRetry: 1, policies: [{event: PodEvicted, action: RestartJob}], tasks: [{<<: *task, replicas: 2}]}
- {<<: *dead_node, metadata: {<<: *n0, annotations: *after_1m}}
- {<<: *dead_node, metadata: {<<: *n2, annotations: *after_1m}}
- {<<: *dead_node, metadata: {<<: &n4 {name: b0-r0-n4, labels: *in_r0}, annotations: *after_1m}}
- &shut_down
  <<: *dead_node
  metadata: {<<: *n0, annotations: *after_1h}
  spec: {taints: [{key: node.kubernetes.io/out-of-service, effect: NoExecute}]}
- {<<: *shut_down, metadata: {<<: *n2, annotations: *after_1h}}
- {<<: *shut_down, metadata: {<<: *n4, annotations: *after_1h}}
earlier:
  91s:
    a:
      size: 0
      reason: >-
        waits for the pod a-0 to end, and its node b0-r0-n0 is not ready; once that node is shut down, run:
        kubectl taint node b0-r0-n0 node.kubernetes.io/out-of-service=nodeshutdown:NoExecute
    b: {state: Pending, size: 0}
    c: {state: Pending, size: 0}
expect:
  a: {state: Running, started: 1h}
  b: {state: Running, started: 1h}
  c: {state: Running, started: 1h}
