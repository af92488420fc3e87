# Give this file to --config. Muster then queues, places and suspends Sweeps.
kind: JobKind
name: Sweep
group: example.com
versions: v1
suspend: spec.paused
succeeded: status.state=Done
failed: status.state=Crashed|Cancelled
roles:
- at: spec.pools.*
  nameFrom: name
  template: pod
  replicas: count
  nameLabel: example.com/pool
  replicaLabel: example.com/rank
