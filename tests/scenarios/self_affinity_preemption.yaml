# The gang must be in the rack of a pod that has its label, or else be the first such pod. Each time
# it evicts `low` for that, the replacement is there first. So the gang stops evicting.
racks: {b0-r0: 2, b0-r1: 1}
objects:
- *urgent_class
- apiVersion: batch/v1
  kind: Job
  metadata: {name: low}
  spec:
    completionMode: Indexed
    completions: 1
    template:
      metadata: &labelled {labels: &app {app: shared}}
      spec:
        <<: *half
        affinity:
          nodeAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 100, preference: {matchExpressions: [{key: example.com/rack, operator: In, values: [r0]}]}}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: high, annotations: {muster.dev/submit-at: 1m}}
  spec:
    completionMode: Indexed
    parallelism: 2
    completions: 2
    template:
      metadata: *labelled
      spec:
        <<: *whole
        priorityClassName: urgent
        affinity:
          podAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
            - {labelSelector: {matchLabels: *app}, topologyKey: example.com/rack}
expect:
  low: {state: Running, evictions: 3}
  high: {state: Pending}
