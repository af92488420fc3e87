{{- if .Values.flowControl.enabled }}
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: muster
  labels: {{- include "muster.labels" . | nindent 4 }}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: {{ .Values.flowControl.shares }}
    lendablePercent: 50
    # Room for every replica's first lists beside the leader's 64 writes.
    limitResponse:
      type: Queue
      queuing: {queues: 1, handSize: 1, queueLengthLimit: 500}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: muster
  labels: {{- include "muster.labels" . | nindent 4 }}
spec:
  # Ahead of the schema for all of kube-system's accounts, at 900.
  matchingPrecedence: 850
  priorityLevelConfiguration: {name: muster}
  rules:
  - subjects:
    - {kind: ServiceAccount, serviceAccount: {name: muster, namespace: {{ .Release.Namespace | quote }}}}
    resourceRules:
    - {verbs: ["*"], apiGroups: ["*"], resources: ["*"], namespaces: ["*"], clusterScope: true}
---
# A renewal must not wait behind a burst of binds.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: muster-lease
  labels: {{- include "muster.labels" . | nindent 4 }}
spec:
  matchingPrecedence: 150
  priorityLevelConfiguration: {name: leader-election}
  distinguisherMethod: {type: ByUser}
  rules:
  - subjects:
    - {kind: ServiceAccount, serviceAccount: {name: muster, namespace: {{ .Release.Namespace | quote }}}}
    resourceRules:
    - verbs: [create, get, update]
      apiGroups: [coordination.k8s.io]
      resources: [leases]
      namespaces: [{{ .Release.Namespace | quote }}]
{{- end }}
