groups:
- name: muster
  rules:
  - alert: MusterAbsent
    expr: absent(muster_leader)
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: No replica of Muster is scraped.
      description: If none runs, nothing is scheduled and queued work cannot be created. See its pods.
  - alert: MusterHasNoLeader
    expr: max(muster_leader) == 0
    for: 2m
    labels: {severity: critical}
    annotations:
      summary: No replica of Muster holds the lease.
      description: Nothing is scheduled. The log says why the lease is out of reach.
  - alert: MusterHasSeveralLeaders
    # A leader that has gone may stay in view for five minutes.
    expr: sum(muster_leader) > 1
    for: 6m
    labels: {severity: critical}
    annotations:
      summary: "{{ $value }} processes of Muster write at once."
      description: They may overfill nodes and quota. All must share one lease.
  - alert: MusterLeaderIsBehind
    expr: muster_up_to_date == 0 and muster_leader == 1
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: The leader, {{ $labels.instance }}, cannot follow the cluster.
      description: Nothing is scheduled until every watch works. The log names the one that fails.
  - alert: MusterWatchKeepsFailing
    expr: sum by (kind) (rate(muster_watch_interruptions_total[5m])) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Muster keeps failing to watch the kind {{ $labels.kind }}.
      description: Check its role, and that kind's CRD and conversion webhook.
  - alert: MusterWritesAreFailing
    expr: sum by (type) (rate(muster_writes_total{outcome=~"refused|unknown"}[5m])) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Muster's writes of the type {{ $labels.type }} keep failing.
      description: A right is missing, or an admission policy objects. The log has the answer.
  - alert: MusterIsThrottled
    expr: sum(rate(muster_writes_total{outcome="throttled"}[5m])) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: The API server keeps telling Muster to slow down.
      description: Each time, all writes pause. Give its priority level more shares.
  - alert: MusterDecidesSlowly
    # Prometheus 3 writes the bound as 1.0.
    expr: |
      sum(rate(muster_decision_duration_seconds_bucket{le=~"1|1.0"}[5m]))
        / sum(rate(muster_decision_duration_seconds_count[5m])) < 0.9
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Over a tenth of Muster's decisions take more than a second.
      description: Check that the leader gets the CPU that it needs.
  - alert: MusterPolicyIsHalted
    expr: max(muster_halted_policies) > 0
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: A telemetry policy condemns most nodes, and so moves nothing.
      description: Its threshold or its metric is likely wrong. See the status of each TASPolicy.
