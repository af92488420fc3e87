# Every block has a rack r0, and they are not one rack.
live: true
racks: {b0-r0: 2, b1-r0: 2, b2-r0: 1, b2-r1: 3, b3-r0: 3, b3-r1: 3}
objects:
- <<: *job
  metadata: {name: a-split}
  spec: {<<: *four, template: {metadata: {annotations: *in_rack}, spec: *whole}}
- <<: *job
  metadata: {name: b-sliced}
  spec:
    <<: *four
    template:
      metadata:
        annotations:
          <<: *in_block
          kueue.x-k8s.io/podset-slice-required-topology: example.com/rack
          kueue.x-k8s.io/podset-slice-size: "2"
      spec: *whole
- <<: *job
  metadata: {name: c-ring}
  spec:
    completionMode: Indexed
    completions: 8
    parallelism: 8
    template:
      metadata: {annotations: {kueue.x-k8s.io/podset-preferred-topology: example.com/rack}}
      spec: {<<: *half, nodeSelector: {example.com/block: b2}}
expect:
  a-split: {state: Pending, nodes: []}
  b-sliced: {nodes: [b3-r0-n0, b3-r0-n1, b3-r1-n0, b3-r1-n1]}
  c-ring: {nodes: [b2-r0-n0, b2-r0-n0, b2-r1-n0, b2-r1-n0, b2-r1-n1, b2-r1-n1, b2-r1-n2, b2-r1-n2]}
