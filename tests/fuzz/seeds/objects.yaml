# Seeds for what the examples and scenarios lack: statuses, and what schedulers write.
- {kind: Job, metadata: {name: a, creationTimestamp: "2026-01-02T03:04:05Z",
     annotations: {muster.dev/cluster-selector: "region=eu", muster.dev/bid: ""}, labels: {kueue.x-k8s.io/queue-name: fleet}},
   spec: {parallelism: 4, completions: 8, completionMode: Indexed, backoffLimit: 6, template: {spec: {containers: [{}]}}},
   status: {failed: 1, succeeded: 2, completedIndexes: "0,2-3", startTime: "2026-01-02T03:04:05Z"}}
- {kind: Workload, apiVersion: kueue.x-k8s.io/v1beta2, metadata: {name: a},
   spec: {priority: 1, podSets: [{count: 2, minCount: 1, template: {spec: {containers: [{resources: {limits: {cpu: 1}}}]}}}]},
   status: {admission: {clusterQueue: a, podSetAssignments: [{flavors: {cpu: a}}]}, requeueState: {count: 1},
     admissionChecks: [{name: a, state: Ready, requeueAfterSeconds: 5, podSetUpdates: [{name: main, labels: {a: b}}]}],
     reclaimablePods: [{name: main, count: 1}], schedulingStats: {evictions: [{reason: a, count: 1}, {reason: a, count: 2}]},
     conditions: [{type: Finished, status: "True", message: a, lastTransitionTime: "2026-01-02T03:04:05Z"}]}}
- {kind: Job, apiVersion: batch.volcano.sh/v1alpha1, metadata: {name: a},
   spec: {plugins: {env: [], pytorch: [--port=1, --wait-master-enabled], tensorflow: [], ray: [--head, master], mpi: []},
     volumes: [{mountPath: /a, volumeClaim: {}}],
     tasks: [{name: master, replicas: 1, template: {spec: {containers: [{name: a}]}}},
       {name: worker, replicas: 4, partitionPolicy: {totalPartitions: 2, partitionSize: 2}, template: {spec: {containers: [{}]}}}]},
   status: {version: 1, state: {phase: Running}, taskStatusCount: {master: {phase: {Running: 1}}, worker: {phase: {Running: 4}}}}}
- {kind: Pod, metadata: {name: a, annotations: {volcano.sh/vgpu-ids-new: "A,NVIDIA,1000,10:;", gas-container-cards: "|card0",
     gas-container-tiles: "|card0:gt0+gt1", gas-same-gpu: "a,b", gas-allow: card0}},
   spec: {nodeName: a, resources: {limits: {cpu: 2}},
     containers: [{name: a, resources: {limits: {volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory-percentage: 50}}},
       {name: b, resources: {limits: {gpu.intel.com/i915: 2, gpu.intel.com/tiles: 4, gpu.intel.com/millicores: 100}}}]},
   status: {phase: Failed, containerStatuses: [{name: a, restartCount: 1, resources: {requests: {cpu: 1}}, state: {terminated: {exitCode: 1}}}]}}
- {kind: ConfigMap, metadata: {name: muster-brake}, data: {format: "1", inForce: evictions, evictions: Paused,
   evicted: '{"2026-01-02T03:04:00Z":8}', crashes: '{"a/b":{"count":2,"last":"2026-01-02T03:04:05Z"}}'}}
- {kind: ConfigMap, metadata: {name: muster-history},
   data: {outcomes: '{"a":{"fate":"Failed","created":"2026-01-02T03:04:05Z"}}', runTimes: '{"a":{"seconds":[60]}}'}}
- {kind: ResourceClaim, metadata: {name: a}, spec: {devices: {requests: [{name: a, exactly: {deviceClassName: b, count: 2}}]}},
   status: {reservedFor: [{resource: pods, name: a}], allocation: {devices: {results: [{request: a, consumedCapacity: {memory: 1Gi}}]},
     nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [a]}]}]}}}}
- {kind: ProvisioningRequest, metadata: {name: a-1, annotations: {muster.dev/attempt: "1"}}, status: {conditions: [{type: Failed}]}}
- {kind: ProvisioningRequestConfig, metadata: {name: a}, spec: {provisioningClassName: a, retryStrategy: {backoffBaseSeconds: 60}}}
