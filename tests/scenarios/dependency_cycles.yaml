live: true
racks: {b0-r0: 1}
objects:
- {<<: *pod, metadata: {name: a, annotations: {muster.dev/depends-on: b}}, spec: *whole}
- {<<: *pod, metadata: {name: b, annotations: {muster.dev/depends-on: c}}, spec: *whole}
- {<<: *pod, metadata: {name: c, annotations: {muster.dev/depends-on: "a:started"}}, spec: *whole}
- {<<: *pod, metadata: {name: downstream, annotations: {muster.dev/depends-on: c}}, spec: *whole}
- {<<: *pod, metadata: {name: self, annotations: {muster.dev/depends-on: self}}, spec: *whole}
- {<<: *pod, metadata: {name: z-free}, spec: *whole}
expect:
  a: {reason: "is in a dependency cycle: a -> b -> c -> a"}
  c: {reason: "is in a dependency cycle: c -> a -> b -> c"}
  downstream: {reason: waits for c to succeed}
  self: {reason: "is in a dependency cycle: self -> self"}
  z-free: {nodes: [b0-r0-n0]}
