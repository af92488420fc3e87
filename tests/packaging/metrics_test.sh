#!/usr/bin/env bash
# Each metric that the alerts and the dashboard name is served, and each panel finds data. Those of
# the queues take a cluster, so helm_test.sh runs the same check on them.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=tests/packaging/prometheus.sh
source "$here/prometheus.sh"
need curl jq prometheus
isolate
enter_scratch

# No API server listens there. Interruptions are served only once there has been one.
cat >"$KUBECONFIG" <<END
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: "https://127.0.0.1:6443"}}]
users: [{name: test, user: {token: none}}]
END
"$muster" run --leader-elect=false --listen=127.0.0.1:8080 &>muster.log &
start_prometheus '{job_name: muster, static_configs: [{targets: ["127.0.0.1:8080"]}]}'
eventually "Prometheus scrapes Muster" finds 'rate(muster_watch_interruptions_total[1m])'

check_metrics muster_
expect "no panel escapes both tests" "" "$(panels | grep -Ev 'muster_|kueue_')"
