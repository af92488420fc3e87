# A member of the team in the namespace `default`, and an account with no rights but the chart's.
apiVersion: v1
kind: ServiceAccount
metadata: {name: member}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: member}
rules: [{apiGroups: [""], resources: [pods], verbs: [list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: member}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: member}
subjects: [{kind: ServiceAccount, name: member, namespace: default}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: scraper}
