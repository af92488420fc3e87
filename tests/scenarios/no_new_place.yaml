# Moving either Job would clear a rack, but the one is not restartable and the other has no new place.
racks: {b0-r0: 1, b0-r1: 1}
objects:
- {<<: *job, metadata: {name: fixed}, spec: {template: {spec: *half}}}
- <<: *job
  metadata: {name: pinned, annotations: {muster.dev/restartable: "true"}}
  spec: {template: {spec: {<<: *half, nodeSelector: {example.com/rack: r1}}}}
- {<<: *job, metadata: {name: whole, annotations: {muster.dev/submit-at: 1m}}, spec: *a_node}
settings: {defragment: true}
expect:
  whole: {state: Pending}
  fixed: {evictions: 0}
  pinned: {evictions: 0}
