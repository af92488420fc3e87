# A group has failed so often that the simulation would not wait for it again. It does wait after
# news, which here is that the stock is back.
settings: *autoscale
objects:
- {<<: *node_group, metadata: {name: pool, annotations: {<<: *machines, muster.dev/stock: '0'}}}
- {<<: *job, metadata: {name: gang, annotations: *for_an_hour}, spec: *a_pair}
- {<<: *node_group, metadata: {name: pool, annotations: {<<: *machines, muster.dev/stock: '2', muster.dev/submit-at: 2h}}}
expect:
  gang: {started: 128m, state: Finished}
scaling:
- 0s ScaleUp 2 pool
- 0s ScaleUpFailed 2 pool
- 5m ScaleUp 2 pool
- 5m ScaleUpFailed 2 pool
- 15m ScaleUp 2 pool
- 15m ScaleUpFailed 2 pool
- 35m ScaleUp 2 pool
- 35m ScaleUpFailed 2 pool
- 1h5m ScaleUp 2 pool
- 1h5m ScaleUpFailed 2 pool
- 1h35m ScaleUp 2 pool
- 1h35m ScaleUpFailed 2 pool
- 2h5m ScaleUp 2 pool
- 3h18m5s ScaleDown 2 pool
