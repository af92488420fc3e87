# Two blocks of two racks, each with four nodes of 8 GPUs. One node is out for repair.
apiVersion: kueue.x-k8s.io/v1beta2
kind: Topology
metadata:
  name: network
spec:
  levels:
  - nodeLabel: example.com/block
  - nodeLabel: example.com/rack
  - nodeLabel: kubernetes.io/hostname
---
apiVersion: v1
kind: NodeList
items:
- metadata: {name: b0-r0-n0, labels: &b0r0 {example.com/block: b0, example.com/rack: r0}}
  status: &gpus
    allocatable: {cpu: 96, memory: 1Ti, pods: 110, nvidia.com/gpu: 8}
- {metadata: {name: b0-r0-n1, labels: *b0r0}, status: *gpus}
- {metadata: {name: b0-r0-n2, labels: *b0r0}, status: *gpus}
- {metadata: {name: b0-r0-n3, labels: *b0r0}, status: *gpus}
- metadata: {name: b0-r1-n0, labels: &b0r1 {example.com/block: b0, example.com/rack: r1}}
  status: *gpus
- {metadata: {name: b0-r1-n1, labels: *b0r1}, status: *gpus}
- {metadata: {name: b0-r1-n2, labels: *b0r1}, status: *gpus}
- {metadata: {name: b0-r1-n3, labels: *b0r1}, status: *gpus}
- metadata: {name: b1-r0-n0, labels: &b1r0 {example.com/block: b1, example.com/rack: r0}}
  status: *gpus
- {metadata: {name: b1-r0-n1, labels: *b1r0}, status: *gpus}
- {metadata: {name: b1-r0-n2, labels: *b1r0}, status: *gpus}
- {metadata: {name: b1-r0-n3, labels: *b1r0}, status: *gpus}
- metadata: {name: b1-r1-n0, labels: &b1r1 {example.com/block: b1, example.com/rack: r1}}
  status: *gpus
- {metadata: {name: b1-r1-n1, labels: *b1r1}, status: *gpus}
- {metadata: {name: b1-r1-n2, labels: *b1r1}, status: *gpus}
- metadata: {name: b1-r1-n3, labels: *b1r1}
  spec: {taints: [{key: example.com/repair, effect: NoSchedule}]}
  status: *gpus
