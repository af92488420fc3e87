# What --autoscale needs on top of rbac.yaml. It is kept apart since it can spend money. If Cluster
# API is in another cluster, the account there needs the rules that name it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: muster-autoscale}
rules:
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: muster-autoscale}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: muster-autoscale}
subjects: [{kind: ServiceAccount, name: muster, namespace: kube-system}]
