# shellcheck shell=bash
# A real Prometheus, to hold the alerts and the dashboard to what Muster serves.

# Takes the settings of its one job.
start_prometheus() {
  echo "{global: {scrape_interval: 200ms}, scrape_configs: [$1]}" >prometheus.yaml
  prometheus --config.file=prometheus.yaml --storage.tsdb.path=data --web.listen-address=127.0.0.1:9090 &>prometheus.log &
}

query() {
  curl --silent --show-error --fail-with-body http://127.0.0.1:9090/api/v1/query --data-urlencode "query=$1"
}

# Takes a query, and maybe a legend whose labels its series must have.
finds() {
  query "$1" | jq --exit-status --arg legend "${2:-}" '
    [$legend | scan("{{(\\w+)}}")[]] as $labels | .data.result | length > 0 and all(.metric[$labels[]])'
}

# Prints each query of the dashboard, a tab and its legend.
panels() {
  jq --raw-output '.panels[].targets[] | .expr + "\t" + .legendFormat' "${repository:?}/deploy/monitoring/dashboard.json" |
    sed 's/[$]__rate_interval/1m/g'
}

# Takes a prefix. Each such metric that is named must be served, and each panel with one find data.
check_metrics() {
  local selectors selector expression legend
  panels | grep "$1" >panels.tsv
  selectors=$(grep --only-matching --no-filename -E "$1"'\w+(\{[^}]*\})?' \
    "$repository/deploy/monitoring/alerts.yaml" panels.tsv | sort --unique)
  while read -r selector; do
    expect "$selector is served" true "$(finds "$selector")"
  done <<<"$selectors"
  expect "a metric that is not served is noticed" false "$(finds "$1nonsense")"
  while IFS=$'\t' read -r expression legend; do
    expect "data for $expression" true "$(finds "$expression" "$legend")"
  done <panels.tsv
}
