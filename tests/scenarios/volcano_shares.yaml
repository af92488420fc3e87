# Ten nodes: one is guaranteed to an idle queue, and one goes to the queue with priority. The rest go by weight.
racks: {b0-r0: 10}
settings: {schedulerNames: [volcano]}
objects:
- {<<: *volcano_queue, metadata: {name: org}, spec: {weight: 3}}
- {<<: *volcano_queue, metadata: {name: capped}, spec: {parent: org, capability: {nvidia.com/gpu: 16}}}
- {<<: *volcano_queue, metadata: {name: free}, spec: {parent: org}}
- {<<: *volcano_queue, metadata: {name: idle}, spec: {guarantee: {resource: {nvidia.com/gpu: 8}}}}
- {<<: *volcano_queue, metadata: {name: first}, spec: {priority: 1}}
- {<<: *volcano_queue, metadata: {name: shut}, status: {state: Closed}}
- {<<: *volcano_queue, metadata: {name: round}, spec: {parent: round}}
- {<<: *job, metadata: {name: a}, spec: {parallelism: 9, template: {metadata: {annotations: {scheduling.volcano.sh/queue-name: capped}}, spec: *by_volcano}}}
- {<<: *job, metadata: {name: b}, spec: {parallelism: 9, template: {metadata: {annotations: {scheduling.volcano.sh/queue-name: free}}, spec: *by_volcano}}}
- {<<: *job, metadata: {name: c}, spec: {parallelism: 9, template: {metadata: {annotations: {scheduling.volcano.sh/queue-name: default}}, spec: *by_volcano}}}
- {<<: *job, metadata: {name: z}, spec: {parallelism: 1, template: {metadata: {annotations: {scheduling.volcano.sh/queue-name: first}}, spec: *by_volcano}}}
- {<<: *job, metadata: {name: closed}, spec: {parallelism: 1, template: {metadata: {annotations: {scheduling.volcano.sh/queue-name: shut}}, spec: *by_volcano}}}
- {<<: *job, metadata: {name: lost}, spec: {parallelism: 1, template: {metadata: {annotations: {scheduling.volcano.sh/queue-name: nowhere}}, spec: *by_volcano}}}
- {<<: *job, metadata: {name: inner}, spec: {parallelism: 1, template: {metadata: {annotations: {scheduling.volcano.sh/queue-name: org}}, spec: *by_volcano}}}
- {<<: *job, metadata: {name: cycle}, spec: {parallelism: 1, template: {metadata: {annotations: {scheduling.volcano.sh/queue-name: round}}, spec: *by_volcano}}}
expect:
  a: {size: 2}
  b: {size: 4}
  c: {size: 2}
  z: {size: 1}
  closed: {reason: "pod closed-0: its Volcano queue shut is closed"}
  lost: {reason: "pod lost-0: its Volcano queue nowhere does not exist"}
  inner: {reason: "pod inner-0: its Volcano queue org has children, and only they run work"}
  cycle: {reason: "pod cycle-0: its Volcano queue round has a parent that is missing, or parents that form a cycle"}
