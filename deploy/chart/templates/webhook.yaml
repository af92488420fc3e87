{{- if .Values.webhook.enabled }}
apiVersion: v1
kind: Service
metadata:
  name: muster-webhook
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "muster.labels" . | nindent 4 }}
spec:
  selector: {{- include "muster.selector" . | nindent 4 }}
  ports:
  - {name: webhook, port: 443, targetPort: webhook}
  {{- if include "muster.views" . }}
  - {name: views, port: 8443, targetPort: views}
  {{- end }}
{{- /* Muster fills these in. They are the release's so that they go when it does. */}}
{{- range list "Mutating" "Validating" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ . }}WebhookConfiguration
metadata:
  name: muster
  labels: {{- include "muster.labels" $ | nindent 4 }}
{{- end }}
{{- end }}
