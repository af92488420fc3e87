# The next step must wait for a neighbour, and younger work does not take the room meanwhile. An
# empty step is passed over.
racks: {b0-r0: 2}
objects:
- <<: *jobset
  metadata: {name: steps, annotations: {muster.dev/runs-for: 2m}}
  spec:
    replicatedJobs:
    - {name: none, replicas: 0, template: {spec: *a_node}}
    - {name: first, dependsOn: [{name: none, status: Complete}], template: {spec: *a_node}}
    - {name: second, dependsOn: [{name: first, status: Complete}], template: {spec: *a_pair}}
- {<<: *job, metadata: {name: beside, annotations: {muster.dev/submit-at: 10s, muster.dev/runs-for: 170s}}, spec: *a_node}
- {<<: *job, metadata: {name: younger, annotations: *after_1m}, spec: *a_node}
expect:
  steps: {state: Finished, finished: 5m}
  younger: {started: 5m}
