# What the controllers of Volcano's Jobs, CronJobs, JobFlows and Commands need on top of rbac.yaml. It is
# kept apart since whoever may create pods and patch Secrets everywhere can do nearly anything.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: muster-volcano-jobs}
rules:
- {apiGroups: [""], resources: [pods], verbs: [create]}
- {apiGroups: [""], resources: [configmaps, persistentvolumeclaims, secrets, services], verbs: [create, patch]}
- {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [create, patch]}
- {apiGroups: [scheduling.volcano.sh], resources: [podgroups], verbs: [create]}
- {apiGroups: [batch.volcano.sh], resources: [jobs], verbs: [create, delete]}
- {apiGroups: [batch.volcano.sh], resources: [cronjobs/status, jobs/status], verbs: [patch]}
- {apiGroups: [flow.volcano.sh], resources: [jobflows/status], verbs: [patch]}
- {apiGroups: [batch.volcano.sh], resources: [cronjobs/finalizers, jobs/finalizers], verbs: [update]}
- {apiGroups: [flow.volcano.sh], resources: [jobflows/finalizers], verbs: [update]}
- {apiGroups: [bus.volcano.sh], resources: [commands], verbs: [delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: muster-volcano-jobs}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: muster-volcano-jobs}
subjects: [{kind: ServiceAccount, name: muster, namespace: kube-system}]
