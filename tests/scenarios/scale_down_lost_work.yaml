# Each Job has a quarter of a node. After four hours there is room for all of them elsewhere. A Job
# moves only if it loses less than its node would cost until its end.
settings: {autoscaling: {enable: true, idleTime: 1m}}
objects:
- {<<: *node_group, metadata: {name: pool, annotations: *machines}, spec: {replicas: 5}}
- <<: *job
  metadata: {name: unknown-end, annotations: &six_hours {muster.dev/runs-for: 6h}}
  spec: &quarter
    template:
      spec:
        <<: *small
        containers: [{<<: *main, resources: {limits: {nvidia.com/gpu: 2}}, ports: [{containerPort: 80, hostPort: 80}]}]
- {<<: *job, metadata: {name: nearly-done, annotations: {muster.dev/runs-for: 270m, muster.dev/expected-runtime: 270m}}, spec: *quarter}
- {<<: *job, metadata: {name: far-to-go, annotations: {muster.dev/runs-for: 20h, muster.dev/expected-runtime: 20h}}, spec: *quarter}
# It would lose four hours to save three.
- {<<: *job, metadata: {name: past-half, annotations: {muster.dev/runs-for: 7h, muster.dev/expected-runtime: 7h}}, spec: *quarter}
# It has too much to lose until it saves, after 280 minutes.
- {<<: *job, metadata: {name: saves, annotations: {<<: *six_hours, muster.dev/checkpoint-interval: 280m}}, spec: *quarter}
- {<<: *node, metadata: {name: spare-0, annotations: &later {muster.dev/submit-at: 4h}}}
- {<<: *node, metadata: {name: spare-1, annotations: *later}}
- {<<: *node, metadata: {name: spare-2, annotations: *later}}
- {<<: *node, metadata: {name: spare-3, annotations: *later}}
- {<<: *node, metadata: {name: spare-4, annotations: *later}}
earlier:
  275m:
    far-to-go: {evictions: 1}
    saves: {evictions: 0}
expect:
  unknown-end: {finished: 6h, evictions: 0}
  nearly-done: {finished: 270m, evictions: 0}
  past-half: {finished: 7h, evictions: 0}
  far-to-go: {state: Finished, evictions: 1}
  saves: {state: Finished, evictions: 1}
scaling: [4h1m36s ScaleDown 1 pool, 4h31m5s ScaleDown 1 pool, 4h41m36s ScaleDown 1 pool, 6h1m5s ScaleDown 1 pool, 7h1m5s ScaleDown 1 pool]
