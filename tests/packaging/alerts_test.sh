#!/usr/bin/env bash
# The alert rules, under the real promtool.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"
need promtool
rules=$repository/deploy/monitoring/alerts.yaml

promtool check rules --lint-fatal "$rules"
promtool test rules "$here/alert_cases.yaml"
names() { grep --only-matching -E "$1: \w+" "$2" | cut -d ' ' -f 2 | sort --unique; }
expect "every alert has a case" "$(names alert "$rules")" "$(names alertname "$here/alert_cases.yaml")"
