{{/* Names do not follow the release's: Muster's own are fixed, so a cluster has room for one. */}}

{{- define "muster.selector" -}}
app.kubernetes.io/name: muster
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "muster.labels" -}}
{{ include "muster.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Empty unless the views are served, which takes the webhook's certificate and Service. */}}
{{- define "muster.views" -}}
{{- if and .Values.views.enabled .Values.webhook.enabled }}true{{ end }}
{{- end }}

{{- define "muster.config" -}}
{{- $config := deepCopy (.Values.config | default dict) }}
{{- if hasKey ($config.autoscaling | default dict) "enable" }}
{{- fail "set autoscale.enabled in place of config.autoscaling.enable, so that the rights follow" }}
{{- end }}
{{- if hasKey ($config.multiKueue | default dict) "enable" }}
{{- fail "set dispatch.enabled in place of config.multiKueue.enable, so that the rights follow" }}
{{- end }}
{{- $volcano := $config.volcano | default dict }}
{{- if hasKey $volcano "controllers" }}
{{- fail "set volcanoJobs.enabled in place of config.volcano.controllers, so that the rights follow" }}
{{- end }}
{{- if and ($config.yunikorn).takeAllPods .Values.webhook.enabled (ne .Release.Namespace "kube-system") }}
{{- fail "with config.yunikorn.takeAllPods, install in kube-system: elsewhere Muster's pods would wait for Muster" }}
{{- end }}
{{- $_ := set $config "volcano" (set $volcano "controllers" .Values.volcanoJobs.enabled) }}
{{- toYaml $config }}
{{- range .Values.jobKinds }}
---
{{ toYaml (merge (dict "kind" "JobKind") .) }}
{{- end }}
{{- end }}

{{/* Takes the root context, a role's name and its rules as text. */}}
{{- define "muster.clusterRole" -}}
{{- $root := index . 0 }}
{{- $name := index . 1 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "muster.labels" $root | nindent 4 }}
rules:
{{ index . 2 | trim }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels: {{- include "muster.labels" $root | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects: [{kind: ServiceAccount, name: muster, namespace: {{ $root.Release.Namespace | quote }}}]
{{- end }}

{{- define "muster.jobKindRules" -}}
{{- range .Values.jobKinds }}
{{- $plural := .plural | default (printf "%ss" (lower .name)) }}
- apiGroups: [{{ .group | quote }}]
  resources: [{{ $plural | quote }}]
  verbs: [list, watch{{ if .suspend }}, patch{{ end }}]
{{- if and .managedBy $.Values.dispatch.enabled }}
- {apiGroups: [{{ .group | quote }}], resources: [{{ print $plural "/status" | quote }}], verbs: [patch]}
{{- end }}
{{- end }}
{{- end }}
