# Ten nodes are for sale: two gangs get theirs in one step, and the third none until they end.
settings: *autoscale
objects:
- {<<: *node_group, metadata: {name: pool, annotations: {<<: *machines, muster.dev/price: '30'}}}
- {<<: *job, metadata: {name: a, annotations: *for_an_hour}, spec: &gang {<<: [*four, *a_node]}}
- {<<: *job, metadata: {name: b, annotations: *for_an_hour}, spec: *gang}
- {<<: *job, metadata: {name: c, annotations: *for_an_hour}, spec: *gang}
- {<<: *job, metadata: {name: huge}, spec: {<<: *gang, completions: 11, parallelism: 11}}
earlier:
  1m:
    a: {reason: waits for 4 nodes of pool to boot}
expect:
  a: {started: 3m}
  b: {started: 3m}
  c: {started: 1h3m}
  huge: {state: Pending}
scaling: [0s ScaleUp 8 pool, 1h13m5s ScaleDown 4 pool, 2h13m5s ScaleDown 4 pool]
summary: {nodeHours: 13.744, idleGpuHours: 13.956, cost: 412.333}
