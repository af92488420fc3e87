apiVersion: apps/v1
kind: Deployment
metadata:
  name: muster
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "muster.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  # The old replicas go on if a new one cannot start, as with a slip in the configuration.
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{- include "muster.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "muster.labels" . | nindent 8 }}
      annotations:
        # The file is read once, so a change must restart the pods.
        muster.dev/config-checksum: {{ include "muster.config" . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: muster
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: muster
        image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
        imagePullPolicy: {{ .Values.image.pullPolicy }}
        args:
        - run
        - --config=/etc/muster/config.yaml
        - --listen=:8080
        - --lease-namespace={{ .Release.Namespace }}
        - --log-level={{ .Values.logLevel }}
        {{- if .Values.webhook.enabled }}
        - --webhook={{ .Release.Namespace }}/muster-webhook
        - --webhook-listen=:9443
        {{- end }}
        {{- if include "muster.views" . }}
        - --views-listen=:8443
        {{- end }}
        {{- if .Values.autoscale.enabled }}
        - --autoscale
        {{- end }}
        {{- if .Values.dispatch.enabled }}
        - --dispatch
        {{- end }}
        {{- range .Values.extraArgs }}
        - {{ quote . }}
        {{- end }}
        ports:
        - {name: http, containerPort: 8080}
        {{- if .Values.webhook.enabled }}
        - {name: webhook, containerPort: 9443}
        {{- end }}
        {{- if include "muster.views" . }}
        - {name: views, containerPort: 8443}
        {{- end }}
        livenessProbe:
          httpGet: {path: /healthz, port: http}
          timeoutSeconds: 5
        readinessProbe:
          httpGet: {path: /readyz, port: http}
          periodSeconds: 5
          timeoutSeconds: 5
        {{- if .Values.webhook.enabled }}
        # Reviews keep coming until the Service has dropped this pod.
        lifecycle:
          preStop: {sleep: {seconds: 5}}
        {{- end }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        resources: {{- toYaml .Values.resources | nindent 10 }}
        volumeMounts:
        - {name: config, mountPath: /etc/muster, readOnly: true}
        {{- with .Values.extraVolumeMounts }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      volumes:
      - {name: config, configMap: {name: muster}}
      {{- with .Values.extraVolumes }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels: {{- include "muster.selector" . | nindent 12 }}
      {{- range $field := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with index $.Values $field }}
      {{ $field }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
