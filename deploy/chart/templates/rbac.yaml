apiVersion: v1
kind: ServiceAccount
metadata:
  name: muster
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "muster.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: muster
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "muster.labels" . | nindent 4 }}
rules:
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [muster], verbs: [get, update]}
{{- if .Values.webhook.enabled }}
- {apiGroups: [""], resources: [secrets], verbs: [create]}
- {apiGroups: [""], resources: [secrets], resourceNames: [muster-webhook], verbs: [get, update]}
{{- end }}
{{- if .Values.dispatch.enabled }}
# The workers' kubeconfigs.
- {apiGroups: [""], resources: [secrets], verbs: [get]}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: muster
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "muster.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: muster}
subjects: [{kind: ServiceAccount, name: muster, namespace: {{ .Release.Namespace | quote }}}]
{{- include "muster.clusterRole" (list . "muster" (.Files.Get "rules/scheduler.yaml")) }}
{{- range $feature := list "webhook" "autoscale" "volcanoJobs" "dispatch" }}
{{- if (index $.Values $feature).enabled }}
{{- $name := kebabcase $feature }}
{{- include "muster.clusterRole" (list $ (print "muster-" $name) ($.Files.Get (printf "rules/%s.yaml" $name))) }}
{{- end }}
{{- end }}
{{- if .Values.jobKinds }}
{{- include "muster.clusterRole" (list . "muster-job-kinds" (include "muster.jobKindRules" .)) }}
{{- end }}
