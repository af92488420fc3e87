# The annotation counts on a replicated job, on its pod template, in a TrainJob's runtime and in an
# AppWrapper. A replicated job without it stays out of its sibling's rack.
racks: {b0-r0: 3, b0-r1: 3, b0-r2: 3, b0-r3: 3, b0-r4: 3, b0-r5: 3, b0-r6: 3, b0-r7: 3}
objects:
- <<: *jobset
  metadata: {name: on-job}
  spec:
    replicatedJobs:
    - name: slice
      template:
        metadata: &exclusive {annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: example.com/rack}}
        spec: *a_pair
    - {name: driver, template: {spec: *a_node}}
- <<: *jobset
  metadata: {name: on-pods, annotations: *after_1m}
  spec: {replicatedJobs: [{name: slice, replicas: 2, template: {spec: {template: {metadata: *exclusive, spec: *whole}}}}]}
- apiVersion: trainer.kubeflow.org/v1alpha1
  kind: ClusterTrainingRuntime
  metadata: {name: tiled}
  spec: {template: {metadata: *exclusive, spec: &jobs {replicatedJobs: [{name: node, replicas: 2, template: {spec: *a_node}}]}}}
- {apiVersion: trainer.kubeflow.org/v1alpha1, kind: TrainJob, metadata: {name: trained, annotations: *after_10m}, spec: {runtimeRef: {name: tiled}}}
- apiVersion: workload.codeflare.dev/v1beta2
  kind: AppWrapper
  metadata: {name: wrapped, annotations: *after_1h}
  spec: {components: [{template: {<<: *jobset, metadata: {<<: *exclusive, name: inner}, spec: *jobs}}]}
expect:
  on-job: {nodes: [b0-r0-n0, b0-r0-n1, b0-r1-n0]}
  on-pods: {nodes: [b0-r2-n0, b0-r3-n0]}
  trained: {nodes: [b0-r4-n0, b0-r5-n0]}
  wrapped: {nodes: [b0-r6-n0, b0-r7-n0]}
