# muster simulate -f examples/devices.yaml -o json
# Two notebooks share one card, and a job claims the large card of another node.
apiVersion: v1
kind: Node
metadata: {name: shared}
status: {allocatable: {cpu: 32, memory: 128Gi, nvidia.com/gpu: 2}}
---
apiVersion: v1
kind: Pod
metadata: {name: notebook-1, annotations: {gpu-fraction: "0.6"}}
spec: {schedulerName: muster, containers: [{name: main, image: notebook}]}
---
apiVersion: v1
kind: Pod
metadata: {name: notebook-2, annotations: {gpu-fraction: "0.4"}}
spec: {schedulerName: muster, containers: [{name: main, image: notebook}]}
---
apiVersion: v1
kind: Node
metadata: {name: claimed}
status: {allocatable: {cpu: 32, memory: 128Gi}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: claimed}
spec:
  driver: gpu.example.com
  nodeName: claimed
  pool: {name: claimed, generation: 1, resourceSliceCount: 1}
  devices:
  - {name: small, capacity: {memory: {value: 40Gi}}}
  - {name: large, capacity: {memory: {value: 80Gi}}}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu}
spec: {selectors: [{cel: {expression: device.driver == "gpu.example.com"}}]}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: large-gpu}
spec:
  spec:
    devices:
      requests:
      - name: gpu
        exactly:
          deviceClassName: gpu
          selectors:
          - cel: {expression: 'device.capacity["gpu.example.com"].memory.isGreaterThan(quantity("64Gi"))'}
---
apiVersion: batch/v1
kind: Job
metadata: {name: train}
spec:
  template:
    spec:
      schedulerName: muster
      restartPolicy: Never
      resourceClaims: [{name: gpu, resourceClaimTemplateName: large-gpu}]
      containers: [{name: main, image: trainer, resources: {claims: [{name: gpu}]}}]
