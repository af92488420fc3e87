# No node is bought during the first pause, and none is given back during the second.
settings: *autoscale
objects:
- {<<: *brake, data: &paused {scaling: Paused}}
- {<<: *brake, metadata: {<<: *of_brake, annotations: {muster.dev/submit-at: 1h}}}
- {<<: *brake, metadata: {<<: *of_brake, annotations: {muster.dev/submit-at: 2h}}, data: *paused}
- {<<: *brake, metadata: {<<: *of_brake, annotations: {muster.dev/submit-at: 5h}}}
- {<<: *node_group, metadata: {name: pool, annotations: *machines}}
- {<<: *job, metadata: {name: gang, annotations: *for_an_hour}, spec: *a_pair}
expect:
  gang: {started: 1h3m}
scaling: [1h ScaleUp 2 pool, 5h10m5s ScaleDown 2 pool]
