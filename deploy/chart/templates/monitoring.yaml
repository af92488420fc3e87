apiVersion: v1
kind: Service
metadata:
  name: muster
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "muster.labels" . | nindent 4 }}
    app.kubernetes.io/component: metrics
spec:
  selector: {{- include "muster.selector" . | nindent 4 }}
  ports:
  - {name: http, port: 8080, targetPort: http}
  {{- if include "muster.views" . }}
  - {name: views, port: 8443, targetPort: views}
  {{- end }}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: muster
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge dict .Values.serviceMonitor.labels (include "muster.labels" . | fromYaml) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "muster.selector" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
  - path: /metrics
    interval: {{ .Values.serviceMonitor.interval }}
    {{- if include "muster.views" . }}
    port: views
    scheme: https
    tlsConfig:
      serverName: muster-webhook.{{ .Release.Namespace }}.svc
      ca: {secret: {name: muster-webhook, key: ca.crt}}
    {{- with .Values.serviceMonitor.tokenSecret }}
    authorization: {credentials: {name: {{ quote . }}, key: token}}
    {{- else }}
    bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
    {{- end }}
    {{- else }}
    port: http
    {{- end }}
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: muster
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge dict .Values.prometheusRule.labels (include "muster.labels" . | fromYaml) | toYaml | nindent 4 }}
spec: {{- .Files.Get "alerts.yaml" | trim | nindent 2 }}
{{- end }}
