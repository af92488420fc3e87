# Each fault harms only the work behind it.
live: true
racks: {b0-r0: 4}
objects:
- *gpu_flavor
- {<<: *cq, apiVersion: kueue.x-k8s.io/v1beta1, metadata: {name: a}, spec: {<<: *quota_8, cohort: sound}}
- {<<: *cq, metadata: {name: lender}, spec: {<<: *quota_8, cohortName: sound}}
- *lq_a
- {<<: *job, metadata: {name: borrows, labels: *in_a}, spec: *two_nodes}
- {<<: *job, metadata: {name: too-large, labels: *in_a}, spec: {<<: [*three, *one_node]}}
- {<<: *job, metadata: {name: waits, labels: *in_a}, spec: *one_node}
- <<: *job
  metadata: {name: uncovered, labels: *in_a}
  spec: {suspend: true, template: {spec: {<<: *small, containers: [{<<: *main, resources: {requests: {cpu: 1}}}]}}}
- {<<: *kueue, apiVersion: kueue.x-k8s.io/v1alpha1, kind: Cohort, metadata: {name: hen}, spec: {parent: egg}}
- {<<: *kueue, kind: Cohort, metadata: {name: egg}, spec: {parentName: hen}}
- {<<: *cq, metadata: {name: cycle}, spec: {<<: *quota_8, cohortName: hen}}
- {<<: *lq, metadata: {name: cycle}, spec: {clusterQueue: cycle}}
- {<<: *job, metadata: {name: cycle, labels: {kueue.x-k8s.io/queue-name: cycle}}, spec: *one_node}
- <<: *cq
  metadata: {name: negative}
  spec:
    cohortName: sound
    resourceGroups: [{<<: *covers, flavors: [{name: gpu, resources: [{name: nvidia.com/gpu, nominalQuota: -8}]}]}]
- {<<: *lq, metadata: {name: negative}, spec: {clusterQueue: negative}}
- {<<: *job, metadata: {name: negative, labels: {kueue.x-k8s.io/queue-name: negative}}, spec: *one_node}
- {<<: *cq, metadata: {name: flavorless}, spec: {resourceGroups: [{<<: *covers, flavors: [{name: tpu, resources: *gpus_8}]}]}}
- {<<: *lq, metadata: {name: flavorless}, spec: {clusterQueue: flavorless}}
- {<<: *job, metadata: {name: flavorless, labels: {kueue.x-k8s.io/queue-name: flavorless}}, spec: *one_node}
- {<<: *cq, metadata: {name: b}, spec: {<<: *quota_8, namespaceSelector: {matchLabels: {team: b}}}}
- *lq_b
- {<<: *job, metadata: {name: intruder, labels: *in_b}, spec: *one_node}
- {<<: *job, metadata: {name: lost, labels: {kueue.x-k8s.io/queue-name: nowhere}}, spec: *one_node}
expect:
  borrows: {nodes: [b0-r0-n0, b0-r0-n1]}
  too-large: {reason: "in the flavor gpu, needs 24 of nvidia.com/gpu, and the queue a can never have over 16"}
  waits: {reason: "in the flavor gpu, needs 8 of nvidia.com/gpu, and the queue a has 0 left"}
  uncovered: {reason: "needs cpu, for which the queue a has no quota"}
  cycle:
    reason: >-
      its ClusterQueue cycle is inactive: the parents of the cohort hen form a cycle, or are over 32 deep
  negative:
    reason: >-
      its ClusterQueue negative is inactive: the nominalQuota of nvidia.com/gpu in the flavor gpu must be
      a quantity of 0 or more, not -8
  flavorless: {reason: "its ClusterQueue flavorless is inactive: the flavor tpu does not exist"}
  intruder: {reason: its ClusterQueue b does not select the namespace default}
  lost: {reason: its LocalQueue nowhere does not exist}
