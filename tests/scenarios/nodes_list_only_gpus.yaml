# What an operator's own containers ask for does not keep work off a made-up node that lists only GPUs.
objects:
- {<<: *node, metadata: {name: bare}, status: {allocatable: {nvidia.com/gpu: 16}}}
- <<: *pytorch
  metadata: {name: torch}
  spec: {pytorchReplicaSpecs: {Master: *a_node, Worker: *a_node}}
expect:
  torch: {state: Running, size: 2}
