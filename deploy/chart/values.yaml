image:
  # Build the Dockerfile, push it where your nodes can pull it, and name it here.
  repository: muster
  tag: ""  # by default, the chart's appVersion
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One leads, and the others stand by with warm caches. All serve the webhook.
replicas: 2
logLevel: info

# Muster's configuration file.
config: {}
# Descriptions of your own kinds of work. The role gets the rights that each needs.
jobKinds: []

# Each of these turns on a feature together with its rights.
webhook:
  enabled: true
# What `muster get` and the dashboard show, and the queues' metrics. They are served with the
# webhook's certificate, so they are off when it is.
views:
  enabled: true
  # Service accounts that may read /metrics there, such as {namespace: monitoring, name: prometheus}.
  metricsReaders: []
autoscale:
  enabled: false
volcanoJobs:
  enabled: false
dispatch:
  enabled: false

podDisruptionBudget:
  enabled: true

# Muster's own share of the API server, so that its bursts and the controllers' do not meet.
flowControl:
  enabled: true
  shares: 40

# These two need the Prometheus operator's CRDs. The labels are those that your Prometheus selects.
serviceMonitor:
  enabled: false
  interval: 30s
  # With the views, Prometheus shows its own account's token. If it may not read files, name a Secret
  # in the release's namespace that has one under the key `token`.
  tokenSecret: ""
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

# No limit: memory grows with the cluster, and a throttled leader may lose its lease.
resources:
  requests: {cpu: 500m, memory: 256Mi}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
podAnnotations: {}

extraArgs: []
# For the kubeconfigs and certificates that the configuration names.
extraVolumes: []
extraVolumeMounts: []
