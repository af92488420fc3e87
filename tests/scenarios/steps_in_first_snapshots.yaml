# A snapshot of version 1 has `true` for a list of dependencies. Such a Job comes once the others run.
racks: {b0-r0: 2}
objects:
- <<: *jobset
  metadata: {name: saved}
  spec: {replicatedJobs: [{name: first, template: {spec: *a_node}}, {name: second, dependsOn: true, template: {spec: *a_node}}]}
expect:
  saved: {state: Running, size: 2}
