# Only a group that names its rack can promise one, and a DaemonSet takes its part of each node.
settings: *autoscale
objects:
- {<<: *node_group, metadata: {name: anywhere, annotations: {<<: *machines, muster.dev/price: '1'}}}
- <<: *node_group
  metadata:
    name: racked
    annotations:
      <<: *machines
      capacity.cluster-autoscaler.kubernetes.io/labels: example.com/block=b9,example.com/rack=r0
      muster.dev/price: '2'
- apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: agent}
  spec: {template: {spec: {containers: [{<<: *main, resources: {requests: {cpu: 10}}}]}}}
- {<<: *job, metadata: {name: close}, spec: {<<: *two, template: {metadata: {annotations: *in_rack}, spec: *whole}}}
- <<: *pod
  metadata: {name: greedy}
  spec: {<<: *small, containers: [{<<: *main, resources: {requests: {cpu: 90}}}]}
expect:
  close: {nodes: [racked-0, racked-1]}
  greedy: {state: Pending}
scaling: [0s ScaleUp 2 racked]
