#!/usr/bin/env bash
# Each metric that the alerts and the dashboard name is served, and each panel finds data.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"
need curl jq prometheus
isolate
enter_scratch
monitoring=$repository/deploy/monitoring

query() {
  curl --silent --show-error --fail-with-body http://127.0.0.1:9090/api/v1/query --data-urlencode "query=$1"
}

# Takes a query, and maybe a label that its series must have.
finds() {
  query "$1" | jq --exit-status --arg name "${2:-}" '.data.result | length > 0 and all($name == "" or .metric[$name])'
}

# No API server listens there. Interruptions are served only once there has been one.
cat >"$KUBECONFIG" <<END
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: "https://127.0.0.1:6443"}}]
users: [{name: test, user: {token: none}}]
END
"$muster" run --leader-elect=false --listen=127.0.0.1:8080 &>muster.log &
cat >prometheus.yaml <<END
global: {scrape_interval: 200ms}
scrape_configs: [{job_name: muster, static_configs: [{targets: ["127.0.0.1:8080"]}]}]
END
prometheus --config.file=prometheus.yaml --storage.tsdb.path=data --web.listen-address=127.0.0.1:9090 &>prometheus.log &
eventually "Prometheus scrapes Muster" finds 'rate(muster_watch_interruptions_total[1m])'

jq --raw-output '.panels[].targets[] | .expr + "\t" + (.legendFormat // "" | capture("{{(?<name>.*)}}").name // "")' \
  "$monitoring/dashboard.json" | sed 's/[$]__rate_interval/1m/g' >panels.tsv
selectors=$(grep --only-matching --no-filename -E 'muster_\w+(\{[^}]*\})?' "$monitoring/alerts.yaml" panels.tsv | sort --unique)
while read -r selector; do
  expect "$selector is served" true "$(finds "$selector")"
done <<<"$selectors"
expect "a metric that is not served is noticed" false "$(finds muster_nonsense)"
while IFS=$'\t' read -r expression label; do
  expect "data for $expression" true "$(finds "$expression" "$label")"
done <panels.tsv
