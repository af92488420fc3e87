{{- if include "muster.views" . }}
# The release's, so that it goes when the release does: one that nothing answers keeps every
# namespace from being deleted. Muster adds caBundle, and applies the other fields too. They must
# equal its own, or the next upgrade meets a conflict.
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1.views.muster.dev
  labels: {{- include "muster.labels" . | nindent 4 }}
spec:
  group: views.muster.dev
  version: v1
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {namespace: {{ .Release.Namespace | quote }}, name: muster-webhook, port: 8443}
{{- include "muster.clusterRole" (list . "muster-views" (.Files.Get "rules/views.yaml")) }}
---
# Everybody may ask. Muster shows each caller only the namespaces whose pods they may list.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: muster-viewer
  labels: {{- include "muster.labels" . | nindent 4 }}
rules:
- {apiGroups: [views.muster.dev], resources: ["*"], verbs: [get, list, create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: muster-viewer
  labels: {{- include "muster.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: muster-viewer}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: muster-metrics-reader
  labels: {{- include "muster.labels" . | nindent 4 }}
rules:
- {nonResourceURLs: [/metrics], verbs: [get]}
{{- if .Values.views.metricsReaders }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: muster-metrics-reader
  labels: {{- include "muster.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: muster-metrics-reader}
subjects:
{{- range .Values.views.metricsReaders }}
- {kind: ServiceAccount, name: {{ quote .name }}, namespace: {{ quote .namespace }}}
{{- end }}
{{- end }}
{{- end }}
