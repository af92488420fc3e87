# What the views and YuniKorn's routes are asked about: work of each system that runs, and that waits.
- {apiVersion: batch/v1, kind: Job, metadata: {name: runs, labels: {kueue.x-k8s.io/queue-name: team, tier: a}},
   spec: {parallelism: 4, template: {spec: &whole {schedulerName: muster,
     containers: [{name: main, resources: {limits: {nvidia.com/gpu: 8}}}]}}}}
- {apiVersion: batch/v1, kind: Job, metadata: {name: waits, labels: {kueue.x-k8s.io/queue-name: team}},
   spec: {parallelism: 6, template: {spec: *whole}}}
- {apiVersion: v1, kind: Pod, metadata: {name: driver, labels: {applicationId: spark}},
   spec: {<<: *whole, schedulerName: yunikorn}}
- {apiVersion: v1, kind: Pod, metadata: {name: vast, labels: {applicationId: vast}},
   spec: {schedulerName: yunikorn, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 9}}}]}}
