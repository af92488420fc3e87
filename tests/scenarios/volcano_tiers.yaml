# Two HyperNodes of tier 1 have two nodes each, and a fifth node is in none. Each Job has them to itself.
racks: {b0-r0: 2, b0-r1: 2, b0-r2: 1}
objects:
- &hyper_node
  apiVersion: topology.volcano.sh/v1alpha1
  kind: HyperNode
  metadata: {name: s0}
  spec: {tier: 1, tierName: leaf, members: [{type: Node, selector: {regexMatch: {pattern: ^b0-r0-}}}]}
- <<: *hyper_node
  metadata: {name: s1}
  spec: {tier: 1, tierName: edge, members: [{type: Node, selector: {regexMatch: {pattern: ^b0-r1-}}}]}
- <<: *volcano_job
  metadata: {name: above, annotations: &minute {muster.dev/runs-for: 1m}}
  spec: &five {schedulerName: muster, networkTopology: {highestTierAllowed: 2}, tasks: [{<<: *task, replicas: 5}]}
- <<: *volcano_job
  metadata: {name: soft, annotations: {<<: *minute, muster.dev/submit-at: 2m}}
  spec: {<<: *five, networkTopology: {mode: soft, highestTierAllowed: 1}}
- <<: *volcano_job
  metadata: {name: no-tier, annotations: {<<: *minute, muster.dev/submit-at: 4m}}
  spec: {<<: *five, networkTopology: {mode: hard}}
- <<: *volcano_job
  metadata: {name: no-such-name, annotations: {<<: *minute, muster.dev/submit-at: 6m}}
  spec: {<<: *five, networkTopology: {highestTierName: spine}}
- <<: *volcano_job
  metadata: {name: wide-parts, annotations: {<<: *minute, muster.dev/submit-at: 8m}}
  spec:
    schedulerName: muster
    tasks: [{<<: *task, replicas: 5, partitionPolicy: {totalPartitions: 1, partitionSize: 5, networkTopology: {highestTierAllowed: 2}}}]
- <<: *volcano_job
  metadata: {name: soft-over-hard, annotations: {<<: *minute, muster.dev/submit-at: 10m}}
  spec:
    schedulerName: muster
    networkTopology: {mode: soft, highestTierAllowed: 0}
    tasks: [{<<: *task, replicas: 4, partitionPolicy: {totalPartitions: 2, partitionSize: 2, networkTopology: {highestTierName: leaf}}}]
- <<: *volcano_job
  metadata: {name: soft-in-rack, annotations: {<<: *minute, muster.dev/submit-at: 12m}}
  spec:
    schedulerName: muster
    networkTopology: {mode: soft}
    tasks: [{<<: *task, replicas: 2, template: {metadata: {annotations: *in_rack}, spec: *bare}}]
- *gpu_flavor
- {<<: *cq, metadata: {name: a}, spec: *quota_32}
- *lq_a
- <<: *volcano_job
  metadata: {name: soft-queued, labels: *in_a, annotations: {<<: *minute, muster.dev/submit-at: 14m}}
  spec: {schedulerName: muster, networkTopology: {mode: soft}, tasks: [{<<: *task, replicas: 3}]}
# The annotation does not make a gang of it.
- <<: *job
  metadata: {name: loose, annotations: {<<: *minute, muster.dev/submit-at: 16m}}
  spec:
    parallelism: 6
    completions: 6
    template:
      metadata: {annotations: {volcano.sh/network-topology-mode: soft, scheduling.volcano.sh/queue-name: default}}
      spec: *whole
- <<: *volcano_job
  metadata: {name: second-name, annotations: {muster.dev/submit-at: 20m}}
  spec: {schedulerName: muster, networkTopology: {highestTierName: edge}, tasks: [{<<: *task, replicas: 3}]}
expect:
  above: {started: 0s, state: Finished}
  soft: {started: 2m}
  no-tier: {started: 4m}
  no-such-name: {started: 6m}
  wide-parts: {started: 8m}
  soft-over-hard: {started: 10m}
  soft-in-rack: {started: 12m}
  soft-queued: {started: 14m}
  loose: {finished: 18m}
  second-name: {state: Pending}
