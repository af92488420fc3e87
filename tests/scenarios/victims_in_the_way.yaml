# Whoever holds the host port, the CPUs or the last pod slot is the victim, though it holds no GPU and
# a bystander would lose less.
objects:
- *urgent_class
- {<<: *node, metadata: {name: n0, labels: &for_port {short-of: port}}}
- {<<: *node, metadata: {name: n1, labels: &for_cpu {short-of: cpu}}}
- {<<: *node, metadata: {name: n2, labels: &for_slot {short-of: slot}}, status: {allocatable: {<<: *room, pods: 1}}}
- <<: *job
  metadata: {name: listener}
  spec: {template: {spec: &listens {<<: *small, nodeSelector: *for_port, containers: [{<<: *main, ports: [{containerPort: 80, hostPort: 80}]}]}}}
- <<: *job
  metadata: {name: cruncher}
  spec: {template: {spec: {<<: *small, nodeSelector: *for_cpu, containers: [{<<: *main, resources: {requests: {cpu: 90}}}]}}}
- {<<: *job, metadata: {name: no-requests}, spec: {template: {spec: {<<: *small, nodeSelector: *for_slot}}}}
- {<<: *job, metadata: {name: bystander, annotations: {muster.dev/submit-at: 4m}}, spec: {template: {spec: {<<: *small, nodeSelector: *for_port}}}}
- <<: *pod
  metadata: {name: needs-port, annotations: &at_5m {muster.dev/submit-at: 5m}}
  spec: {<<: *listens, priorityClassName: urgent}
- <<: *pod
  metadata: {name: needs-cpu, annotations: *at_5m}
  spec:
    <<: *small
    priorityClassName: urgent
    nodeSelector: *for_cpu
    containers: [{<<: *main, resources: {limits: {cpu: 16, nvidia.com/gpu: 8}}}]
- {<<: *pod, metadata: {name: needs-slot, annotations: *at_5m}, spec: {<<: *whole, priorityClassName: urgent, nodeSelector: *for_slot}}
expect:
  needs-port: {started: 5m30s}
  needs-cpu: {started: 5m30s}
  needs-slot: {started: 5m30s}
  listener: &evicted {state: Pending, evictions: 1}
  cruncher: *evicted
  no-requests: *evicted
  bystander: {state: Running, evictions: 0}
