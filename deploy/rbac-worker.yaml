# The account by which a manager reaches this worker. It sees no node and no pod.
apiVersion: v1
kind: ServiceAccount
metadata: {name: muster-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: muster-manager}
rules:
- {apiGroups: [batch, batch.volcano.sh], resources: [jobs], verbs: &copies [list, watch, create, delete]}
- {apiGroups: [jobset.x-k8s.io], resources: [jobsets], verbs: *copies}
- {apiGroups: [kubeflow.org], resources: [jaxjobs, mpijobs, paddlejobs, pytorchjobs, tfjobs, xgboostjobs], verbs: *copies}
- {apiGroups: [trainer.kubeflow.org], resources: [trainjobs], verbs: *copies}
- {apiGroups: [ray.io], resources: [rayclusters, rayjobs, rayservices], verbs: *copies}
- {apiGroups: [workload.codeflare.dev], resources: [appwrappers], verbs: *copies}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: muster-manager}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: muster-manager}
subjects: [{kind: ServiceAccount, name: muster-manager, namespace: kube-system}]
