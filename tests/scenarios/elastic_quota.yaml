# A namespace borrows up to its maximum what another leaves idle, and gives it back.
racks: {b0-r0: 4}
objects:
- &quota
  apiVersion: scheduling.x-k8s.io/v1alpha1
  kind: ElasticQuota
  metadata: {name: quota, namespace: red}
  spec: {min: {nvidia.com/gpu: 16}, max: {nvidia.com/gpu: 24}}
- {<<: *quota, metadata: {name: quota, namespace: blue}}
- {apiVersion: apps/v1, kind: Deployment, metadata: {name: red, namespace: red}, spec: {<<: *a_node, replicas: 4}}
- <<: *job
  metadata: {name: blue, namespace: blue, annotations: {muster.dev/submit-at: 5m}}
  spec: {<<: *two, template: {metadata: {annotations: *in_rack}, spec: *whole}}
earlier:
  1m:
    red: {size: 3}
expect:
  blue: {started: 330s, queue: elastic-quota}
  red: {state: Running, evictions: 1, size: 2}
