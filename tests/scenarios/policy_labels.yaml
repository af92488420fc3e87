# Only a trusted policy labels nodes or binds the whole cluster. A card's label moves its pods alone.
objects:
- {<<: *node, metadata: {name: n0, annotations: {muster.dev/metrics: '{"temp": [40, 40]}'}}}
- {<<: *policy, metadata: {name: cards, namespace: kube-system, annotations: {}}, spec: {strategies: {labeling: {rules: [{metricname: temp, operator: GreaterThan, target: 60, labels: [state=warm]}, {metricname: temp, operator: GreaterThan, target: 80, labels: ["gas-deschedule-pods-card{card}=true"]}]}}}}
- {<<: *policy, metadata: {name: rogue, namespace: default, annotations: {muster.dev/cluster-wide: "true"}}, spec: {strategies: {labeling: {rules: [{metricname: temp, operator: GreaterThan, target: 0, labels: [state=mine]}]}, dontschedule: {rules: [{metricname: temp, operator: GreaterThan}]}}}}
- {<<: *policy, metadata: {name: all, namespace: kube-system, annotations: {muster.dev/cluster-wide: "true"}}, spec: {strategies: {dontschedule: {rules: [{metricname: temp, operator: GreaterThan, target: 99}]}}}}
- {<<: *job, metadata: {name: a}, spec: {template: {metadata: {annotations: {gpu-fraction: "0.6"}}, spec: *small}}}
- {<<: *job, metadata: {name: b}, spec: {template: {metadata: {annotations: {gpu-fraction: "0.6"}}, spec: *small}}}
- {<<: *node, metadata: {name: n0, annotations: {muster.dev/metrics: '{"temp": [40, 90]}', muster.dev/submit-at: 1m}}}
- {<<: *node, metadata: {name: n0, annotations: {muster.dev/metrics: '{"temp": [40, 40]}', muster.dev/submit-at: 10m}}}
- {<<: *node, metadata: {name: n0, annotations: {muster.dev/metrics: '{"temp": [100, 40]}', muster.dev/submit-at: 20m}}}
- {<<: *pod, metadata: {name: warm, annotations: {muster.dev/submit-at: 0s}}, spec: {<<: *small, nodeSelector: {telemetry.aware.scheduling.cards/state: warm}}}
- {<<: *pod, metadata: {name: late, annotations: {muster.dev/submit-at: 12m}}, spec: {<<: *small, nodeSelector: {telemetry.aware.scheduling.cards/state: warm}}}
- {<<: *pod, metadata: {name: mine, annotations: {muster.dev/submit-at: 0s}}, spec: {<<: *small, nodeSelector: {telemetry.aware.scheduling.rogue/state: mine}}}
- {<<: *job, metadata: {name: gpus, annotations: {muster.dev/submit-at: 21m}}, spec: {template: {spec: *half}}}
earlier:
  15m:
    a: {devices: [gpu-0], evictions: 0}
    b: {devices: [gpu-2], evictions: 1}
    late: {state: Pending}
expect:
  warm: {started: 1m}
  mine: {state: Pending}
  gpus: {reason: "needs room for 1 pod; the cluster has none (1 is ruled out by the policy all, as temp > 99 at 100)"}
