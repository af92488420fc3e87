# What --dispatch needs on a manager, on top of rbac.yaml. Each worker needs rbac-worker.yaml.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: muster-dispatch}
rules:
- {apiGroups: [kueue.x-k8s.io], resources: [multikueueclusters, multikueueconfigs], verbs: [list, watch]}
- {apiGroups: [kueue.x-k8s.io], resources: [admissionchecks/status, multikueueclusters/status], verbs: [patch]}
- {apiGroups: [batch, batch.volcano.sh], resources: [jobs/status], verbs: [patch]}
- {apiGroups: [jobset.x-k8s.io], resources: [jobsets/status], verbs: [patch]}
- apiGroups: [kubeflow.org]
  resources: [jaxjobs/status, mpijobs/status, paddlejobs/status, pytorchjobs/status, tfjobs/status, xgboostjobs/status]
  verbs: [patch]
- {apiGroups: [trainer.kubeflow.org], resources: [trainjobs/status], verbs: [patch]}
- {apiGroups: [ray.io], resources: [rayclusters/status, rayjobs/status, rayservices/status], verbs: [patch]}
- {apiGroups: [workload.codeflare.dev], resources: [appwrappers/status], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: muster-dispatch}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: muster-dispatch}
subjects: [{kind: ServiceAccount, name: muster, namespace: kube-system}]
---
# Muster gets each Secret by its name, so `resourceNames` can narrow this to the workers'.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: muster-dispatch, namespace: kube-system}
rules:
- {apiGroups: [""], resources: [secrets], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: muster-dispatch, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: muster-dispatch}
subjects: [{kind: ServiceAccount, name: muster, namespace: kube-system}]
