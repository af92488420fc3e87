# Each driver starts only with room for its followers, and holds it for a while.
racks: {b0-r0: 3}
settings: {holdTimeout: 10m}
objects:
- <<: *pod
  metadata: {name: a-driver, annotations: &two_followers {muster.dev/followers: "2"}}
  spec: *whole
- {<<: *pod, metadata: {name: b-driver, labels: {spark-role: driver}}, spec: *half}
- <<: *pod
  metadata:
    name: follower
    annotations: {muster.dev/submit-at: 1m}
    ownerReferences: [{apiVersion: v1, kind: Pod, name: a-driver, controller: true}]
  spec: *whole
- apiVersion: sparkoperator.k8s.io/v1beta2
  kind: SparkApplication
  metadata: {name: spark}
  spec:
    batchScheduler: muster
    driver: {cores: 1}
    executor: {instances: 1, gpu: {name: nvidia.com/gpu, quantity: 4}}
earlier:
  5m:
    a-driver: {kind: Pod, state: Running, started: 0s, size: 2}
    b-driver: {state: Pending}
expect:
  a-driver: {started: 0s, evictions: 0, size: 2}
  b-driver: {started: 10m, size: 1}
  spark: {started: 20m, size: 2}
