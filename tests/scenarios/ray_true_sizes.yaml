# What KubeRay adds counts where the queue covers it, and is free where it does not.
racks: {b0-r0: 4}
objects:
- *gpu_flavor
- *queue_a
- *lq_a
- <<: *cq
  metadata: {name: b}
  spec:
    namespaceSelector: {}
    resourceGroups: [{coveredResources: [cpu], flavors: [{name: gpu, resources: [{name: cpu, nominalQuota: 1}]}]}]
- *lq_b
- &ray_job
  apiVersion: ray.io/v1
  kind: RayJob
  metadata: {name: free, labels: *in_a}
  spec:
    shutdownAfterJobFinishes: true
    rayClusterSpec:
      enableInTreeAutoscaling: true
      headGroupSpec: {template: {spec: *small}}
      workerGroupSpecs: [{<<: *a_node, groupName: gpu, replicas: 5, minReplicas: 1, maxReplicas: 2}]
- <<: *ray_job
  metadata: {name: submitted, labels: *in_b}
  spec: &one_cpu
    shutdownAfterJobFinishes: true
    rayClusterSpec:
      headGroupSpec: &head {template: {spec: {containers: [{<<: *main, resources: {limits: {cpu: 1}}}]}}}
- <<: *ray
  metadata: {name: scaled, labels: *in_b}
  spec:
    enableInTreeAutoscaling: true
    autoscalerOptions: {resources: {requests: {cpu: 2}}}
    headGroupSpec: {template: {spec: *small}}
- <<: *ray_job
  metadata: {name: by-http, labels: *in_b, annotations: {muster.dev/submit-at: 1m}}
  spec: {<<: *one_cpu, submissionMode: HTTPMode}
- {<<: *ray, metadata: {name: stated, labels: *in_a}, spec: {headGroupSpec: *head}}
expect:
  free: {state: Running, size: 4}
  submitted: {state: Pending}
  scaled: {state: Pending}
  by-http: {state: Running, size: 1}
  stated: {state: Pending}
