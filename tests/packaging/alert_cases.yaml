rule_files: [../../deploy/monitoring/alerts.yaml]
evaluation_interval: 1m
tests:
- name: a change of leader, a short outage and routine conflicts raise nothing
  interval: 1m
  input_series:
  - {series: 'muster_leader{instance="a"}', values: 1x10 0x30}
  - {series: 'muster_leader{instance="b"}', values: 0x11 1x29}
  - {series: 'muster_up_to_date{instance="a"}', values: 1x11 0x29}
  - {series: 'muster_up_to_date{instance="b"}', values: 1x20 0x2 1x20}
  - {series: 'muster_watch_interruptions_total{kind="Pod"}', values: 0x20 1+3x2 7x20}
  - {series: 'muster_writes_total{type="bind",outcome="done"}', values: 0+100x40}
  - {series: 'muster_writes_total{type="bind",outcome="outdated"}', values: 0+10x40}
  - {series: 'muster_writes_total{type="bind",outcome="refused"}', values: 0x10 9x30}
  - {series: 'muster_writes_total{type="bind",outcome="throttled"}', values: 0x10 9x30}
  - {series: 'muster_decision_duration_seconds_bucket{le="0.1"}', values: 0+50x40}
  - {series: 'muster_decision_duration_seconds_bucket{le="1"}', values: 0+95x40}
  - {series: muster_decision_duration_seconds_count, values: 0+100x40}
  - {series: muster_halted_policies, values: 0x10 1x2 0x30}
  promql_expr_test:
  - {expr: 'count_over_time(ALERTS{alertstate="firing"}[40m])', eval_time: 40m, exp_samples: []}

- name: every replica goes
  interval: 1m
  input_series: [{series: muster_leader, values: 1 1 stale}]
  alert_rule_test:
  - {alertname: MusterAbsent, eval_time: 6m}
  - alertname: MusterAbsent
    eval_time: 7m
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations:
        summary: No replica of Muster is scraped.
        description: If none runs, nothing is scheduled and queued work cannot be created. See its pods.

- name: no leader, and then two
  interval: 1m
  input_series:
  - {series: 'muster_leader{instance="a"}', values: 0x4 1x10}
  - {series: 'muster_leader{instance="b"}', values: 0x4 1x10}
  alert_rule_test:
  - alertname: MusterHasNoLeader
    eval_time: 2m
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations:
        summary: No replica of Muster holds the lease.
        description: Nothing is scheduled. The log says why the lease is out of reach.
  - {alertname: MusterHasSeveralLeaders, eval_time: 10m}
  - alertname: MusterHasSeveralLeaders
    eval_time: 11m
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations:
        summary: 2 processes of Muster write at once.
        description: They may overfill nodes and quota. All must share one lease.

- name: a watch stays broken
  interval: 1m
  input_series:
  - {series: 'muster_leader{instance="a"}', values: 1x20}
  - {series: 'muster_leader{instance="b"}', values: 0x20}
  - {series: 'muster_up_to_date{instance="a"}', values: 0x20}
  - {series: 'muster_up_to_date{instance="b"}', values: 0x20}
  - {series: 'muster_watch_interruptions_total{instance="a",kind="Job"}', values: 1+2x20}
  - {series: 'muster_watch_interruptions_total{instance="b",kind="Job"}', values: 1+2x20}
  - {series: 'muster_watch_interruptions_total{instance="a",kind="Pod"}', values: 3x20}
  alert_rule_test:
  - alertname: MusterLeaderIsBehind
    eval_time: 5m
    exp_alerts:
    - exp_labels: {severity: critical, instance: a}
      exp_annotations:
        summary: The leader, a, cannot follow the cluster.
        description: Nothing is scheduled until every watch works. The log names the one that fails.
  - alertname: MusterWatchKeepsFailing
    eval_time: 16m
    exp_alerts:
    - exp_labels: {severity: warning, kind: Job}
      exp_annotations:
        summary: Muster keeps failing to watch the kind Job.
        description: Check its role, and that kind's CRD and conversion webhook.

- name: writes fail, decisions are slow and a policy halts
  interval: 1m
  input_series:
  - {series: 'muster_writes_total{type="bind",outcome="refused"}', values: 0+1x20}
  - {series: 'muster_writes_total{type="evict",outcome="unknown"}', values: 0+1x20}
  - {series: 'muster_writes_total{type="event",outcome="throttled"}', values: 0+1x20}
  - {series: 'muster_decision_duration_seconds_bucket{le="1.0"}', values: 0+8x20}
  - {series: muster_decision_duration_seconds_count, values: 0+10x20}
  - {series: muster_halted_policies, values: 1x20}
  alert_rule_test:
  - alertname: MusterWritesAreFailing
    eval_time: 16m
    exp_alerts:
    - exp_labels: {severity: warning, type: bind}
      exp_annotations:
        summary: Muster's writes of the type bind keep failing.
        description: &advice A right is missing, or an admission policy objects. The log has the answer.
    - exp_labels: {severity: warning, type: evict}
      exp_annotations:
        summary: Muster's writes of the type evict keep failing.
        description: *advice
  - alertname: MusterIsThrottled
    eval_time: 16m
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations:
        summary: The API server keeps telling Muster to slow down.
        description: Each time, all writes pause. Give its priority level more shares.
  - alertname: MusterDecidesSlowly
    eval_time: 16m
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations:
        summary: Over a tenth of Muster's decisions take more than a second.
        description: Check that the leader gets the CPU that it needs.
  - alertname: MusterPolicyIsHalted
    eval_time: 5m
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations:
        summary: A telemetry policy condemns most nodes, and so moves nothing.
        description: Its threshold or its metric is likely wrong. See the status of each TASPolicy.
