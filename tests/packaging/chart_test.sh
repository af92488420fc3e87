#!/usr/bin/env bash
# What the chart renders, with no cluster.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"
need helm jq kubectl
enter_scratch

template() { helm template muster "$chart" --namespace=kube-system "$@"; }
render() { template "$@" | as_json; }
one() { jq --arg kind "$1" '.[] | select(.kind == $kind)' | jq --raw-output "$2"; }

# One line for each thing that the bindings let Muster's account do.
rights() {
  jq --raw-output '
    . as $all | .[] | select(.roleRef)
    | select(.subjects == [{kind: "ServiceAccount", name: "muster", namespace: "kube-system"}])
    | . as $binding | $all[]
    | select(.kind == $binding.roleRef.kind and .metadata.name == $binding.roleRef.name)
    | .rules[]
    | "\($binding.metadata.namespace // "cluster") \(.verbs[]) "
      + ((.nonResourceURLs // [])[], "\((.apiGroups // [])[])/\(.resources[]) \((.resourceNames // ["*"])[])")
  ' | sort --unique
}

helm lint --strict --quiet "$chart"
render --include-crds >default.json
rights <default.json >default.rights
expect "the chart has the program's version" "$("$muster" --version)" \
  "$(helm show chart "$chart" | sed -En 's/^(appVersion|version): //p' | uniq)"
expect "the image names no host" "muster:$("$muster" --version)" \
  "$(one Deployment '.spec.template.spec.containers[].image' <default.json)"
expect_none "the chart holds no CRD" one CustomResourceDefinition . <default.json

render --set views.enabled=false,serviceMonitor.enabled=true >bare.json
rights <bare.json >bare.rights
# Helm creates the registrations and their Service, so the chart's account does without those rights.
needed() { rights | sed -E '/ create (admission|api)registration| \/services muster-views$/d'; }
expect "the chart's rules are those of rbac.yaml" "$(as_json <"$repository/deploy/rbac.yaml" | needed)" "$(<bare.rights)"
for file in "$repository"/deploy/rbac-*.yaml; do
  granted=$(as_json <"$file" | needed)
  [[ $granted ]] || continue # the file is for another account
  feature=$(basename "$file" .yaml | sed -E 's/^rbac-//; s/-(.)/\u\1/g')
  expect "$feature.enabled adds the rules of ${file##*/}" \
    "$(sort --unique - bare.rights <<<"$granted")" \
    "$(render --set views.enabled=false --set "$feature.enabled=true" | rights)"
done
viewer() { jq --exit-status '.[] | select(.metadata.name == "muster-viewer") | del(.metadata)'; }
expect "the viewer's role is that of rbac-views.yaml" \
  "$(as_json <"$repository/deploy/rbac-views.yaml" | viewer)" "$(viewer <default.json)"
render --set webhook.enabled=false,serviceMonitor.enabled=true >hookless.json
expect_none "the views go when they or the webhook are turned off" \
  jq '.. | strings | select(test("view|metrics-reader"))' bare.json hookless.json
expect "without the webhook, its rights go" "\
cluster patch admissionregistration.k8s.io/mutatingwebhookconfigurations muster
cluster patch admissionregistration.k8s.io/validatingwebhookconfigurations muster
kube-system create /secrets *
kube-system get /secrets muster-webhook
kube-system update /secrets muster-webhook" \
  "$(rights <hookless.json | comm -3 - bare.rights | tr -d '\t')"
expect "a described kind gets the rights that it needs" "\
cluster list example.com/studies *
cluster list example.com/sweeps *
cluster patch example.com/sweeps *
cluster watch example.com/studies *
cluster watch example.com/sweeps *" \
  "$(render --values "$here/values.yaml" | rights | comm -13 default.rights -)"
expect "a kind that can be dispatched gets its status too" "cluster patch example.com/sweeps/status *" \
  "$(render --values "$here/values.yaml" --set 'jobKinds[0].managedBy=spec.managedBy,dispatch.enabled=true' |
    rights | grep 'example.com/.*/status')"

added_flags() {
  render "$@" | jq --raw-output --slurpfile before default.json '
    def flags: .[] | select(.kind == "Deployment") | .spec.template.spec.containers[0].args;
    flags - ($before[0] | flags) | join(" ")'
}
expect "autoscale.enabled passes its flag" --autoscale "$(added_flags --set autoscale.enabled=true)"
expect "dispatch.enabled passes its flag" --dispatch "$(added_flags --set dispatch.enabled=true)"
expect "extraArgs are passed" "--max-gpus=8" "$(added_flags --set 'extraArgs={--max-gpus=8}')"

refused "replica'" template --set replica=3
refused "replicas" template --set replicas=0
refused "logLevel" template --set logLevel=loud
refused "missing property 'namespace'" template --set 'views.metricsReaders[0].name=prometheus'
refused "set autoscale.enabled" template --set config.autoscaling.enable=true
refused "set dispatch.enabled" template --set config.multiKueue.enable=true
refused "set volcanoJobs.enabled" template --set config.volcano.controllers=true
refused "install in kube-system" template --namespace=other --set config.yunikorn.takeAllPods=true

expect_none "nothing needs the Prometheus operator by default" \
  jq '.[] | select(.apiVersion | startswith("monitoring."))' default.json
render --set serviceMonitor.enabled=true,prometheusRule.enabled=true,serviceMonitor.tokenSecret=mine \
  --set serviceMonitor.labels.release=mine,prometheusRule.labels.release=mine >monitored.json
expect "both monitoring objects take labels" "ServiceMonitor PrometheusRule" \
  "$(jq --raw-output 'map(select(.metadata.labels.release == "mine").kind) | sort | reverse | join(" ")' monitored.json)"
expect "the ServiceMonitor leads to the views' port, or else to the plain one" "8443 8080" "$(jq '
  def selects($labels): $labels + . == $labels;
  (.[] | select(.kind == "ServiceMonitor").spec) as $monitor
  | (.[] | select(.kind == "Deployment").spec.template) as $pod
  | .[] | select(.kind == "Service")
  | select(.metadata.labels as $labels | $monitor.selector.matchLabels | selects($labels))
  | select(.spec.selector | selects($pod.metadata.labels))
  | (.spec.ports[] | select(.name == $monitor.endpoints[].port).targetPort) as $port
  | $pod.spec.containers[].ports[] | select(.name == $port).containerPort' monitored.json bare.json | xargs)"
expect "a Secret's token takes the place of Prometheus's own" '[{"key":"token","name":"mine"},null]' \
  "$(one ServiceMonitor '.spec.endpoints[] | [.authorization.credentials, .bearerTokenFile] | tojson' <monitored.json)"
expect "the PrometheusRule holds the alerts" \
  "$({ echo 'apiVersion: example.com/v1' && echo 'kind: Rules' &&
    cat "$repository/deploy/monitoring/alerts.yaml"; } | as_json | jq '.[].groups')" \
  "$(one PrometheusRule .spec.groups <monitored.json)"
