- {apiGroups: [apps], resources: [daemonsets], verbs: [list, watch]}
- {apiGroups: [""], resources: [pods/eviction], verbs: [create]}

- {apiGroups: [cluster.x-k8s.io], resources: [machinedeployments, machinepools, machinesets], verbs: [list]}
- apiGroups: [cluster.x-k8s.io]
  resources: [machinedeployments/scale, machinepools/scale, machinesets/scale]
  verbs: [get, patch]
- {apiGroups: [cluster.x-k8s.io], resources: [machines], verbs: [list, patch]}
- {apiGroups: [infrastructure.cluster.x-k8s.io], resources: ["*"], verbs: [get]}

- {apiGroups: [autoscaling.x-k8s.io], resources: [provisioningrequests], verbs: [list, watch, create, patch, delete]}
- {apiGroups: [""], resources: [podtemplates], verbs: [create, patch]}
- {apiGroups: [kueue.x-k8s.io], resources: [provisioningrequestconfigs], verbs: [list, watch]}
- {apiGroups: [kueue.x-k8s.io], resources: [admissionchecks/status], verbs: [patch]}
