# What --views-listen needs on top of rbac.yaml.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: muster-views}
rules:
- {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
- {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
- {apiGroups: [""], resources: [configmaps], resourceNames: [extension-apiserver-authentication], verbs: [get]}
- {apiGroups: [apiregistration.k8s.io], resources: [apiservices], resourceNames: [v1.views.muster.dev], verbs: [create, patch]}
# Only where --webhook is a URL.
- {apiGroups: [""], resources: [services], resourceNames: [muster-views], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: muster-views}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: muster-views}
subjects: [{kind: ServiceAccount, name: muster, namespace: kube-system}]
---
# Everybody may ask. Muster shows each caller only the namespaces whose pods they may list.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: muster-viewer}
rules:
- {apiGroups: [views.muster.dev], resources: ["*"], verbs: [get, list, create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: muster-viewer}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: muster-viewer}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}]
