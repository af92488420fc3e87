#!/usr/bin/env bash
# A release from install to uninstall, with the real Helm on the real API server.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=tests/packaging/cluster.sh
source "$here/cluster.sh"
# shellcheck source=tests/packaging/prometheus.sh
source "$here/prometheus.sh"
need bwrap curl etcd helm jq kube-apiserver kube-controller-manager kubectl openssl prometheus
isolate
enter_scratch

release() { helm "$1" muster --namespace=$space "${@:2}" >helm.log; }
prints() { diff --label expected --label found --unified <(echo "$1") - <<<"$("${@:2}")"; }
forbidden() { requests '.responseStatus.code | . == 401 or . == 403'; }
is_forbidden() { forbidden | tee /dev/stderr | grep "$1"; }
hooks() { kubectl get mutatingwebhookconfiguration muster --output=jsonpath='{.webhooks[*].name}'; }
views=apiservice/v1.views.muster.dev
registrations() { kubectl get {mutating,validating}webhookconfiguration/muster $views --ignore-not-found --output=name; }
views_spec() { kubectl get $views --output=jsonpath='{.spec}'; }
users_objects() { kubectl get clusterqueues,localqueues,workloads,jobs,pods --output=jsonpath='{.items[*].metadata.uid}'; }

# Takes a Job, and prints how many of its pods are in each rack.
pods_by_rack() {
  kubectl get pods --selector="job-name=$1" --output=json |
    jq --compact-output '[.items[].spec.nodeName | values[:5]] | group_by(.) | map(length)'
}

# Takes a name, and prints whether a queued Job is suspended as it is created.
submit_queued() {
  sed "s/^  name: job$/  name: $1/" "$repository/examples/kinds/job.yaml" |
    kubectl create --filename=- --output=jsonpath='{.spec.suspend}' "${@:2}"
}

# Takes a service account, and writes its token and its kubeconfig.
log_in() {
  kubectl create token "$1" >"$1.token"
  sed "s/token: \".*\"/token: \"$(<"$1.token")\"/" "$KUBECONFIG" >"$1.kubeconfig"
}

# Takes a service account, and prints which of the test's Jobs `muster get workloads` shows it.
seen_by() {
  local table
  table=$(KUBECONFIG=$1.kubeconfig "$muster" get workloads --all-namespaces) || fail "$1 got no answer"
  sed -En 's/.*\b(train|first|second)\b.*/\1/p' <<<"$table" | sort --unique | xargs
}

# Does what the Prometheus operator would with the chart's ServiceMonitor, as the account `scraper`.
follow_service_monitor() {
  helm template muster "$chart" --namespace=$space --set serviceMonitor.enabled=true \
    --show-only=templates/monitoring.yaml | as_json >monitor.json
  local secret key port
  read -r secret key port < <(jq --raw-output '.[1].spec.endpoints[0] as $endpoint
    | ($endpoint.tlsConfig.ca.secret | "\(.name) \(.key) ")
      + (.[0].spec.ports[] | select(.name == $endpoint.port).targetPort)' monitor.json)
  kubectl --namespace=$space get secret "$secret" --output=json | jq --raw-output ".data[\"$key\"] | @base64d" >views-ca.crt
  start_prometheus "$(jq --arg target "$pod_address:$(pod_port "$port")" '.[1].spec.endpoints[0]
    | {job_name: "muster", scheme, metrics_path: .path, static_configs: [{targets: [$target]}],
       tls_config: {ca_file: "views-ca.crt", server_name: .tlsConfig.serverName},
       bearer_token_file: .bearerTokenFile | sub("^/var/run/secrets/kubernetes.io/serviceaccount/"; "scraper.")}' monitor.json)"
}

# Each takes a path, and prints the status of the answer. The second takes a service account too.
status() { curl --silent --show-error --output answer.txt --write-out '%{http_code}' "$@"; }
plain() { status "http://$pod_address:$(pod_port http)$1" "${@:2}"; }
secure() {
  status --cacert views-ca.crt --connect-to "::$pod_address:$(pod_port views)" \
    ${2:+--oauth2-bearer "$(<"$2.token")"} "https://muster-webhook.$space.svc$1"
}

start_cluster
kubectl create namespace $space
kubectl label namespace $space pod-security.kubernetes.io/enforce=restricted
"$muster" install --crds-only >/dev/null
kubectl create --filename="$repository/examples/demo/cluster.yaml" --filename="$repository/examples/team.yaml" \
  --filename="$here/flavor.yaml" >/dev/null
kubectl label nodes --all pool=gpu >/dev/null
kubectl create --filename="$here/accounts.yaml" >/dev/null
log_in member
log_in scraper

echo "Install"
release install "$chart" --set 'views.metricsReaders[0].namespace=default,views.metricsReaders[0].name=scraper'
eventually "two pods pass the restricted standard, under the disruption budget" prints 2 \
  kubectl --namespace=$space get poddisruptionbudget muster --output=jsonpath='{.status.expectedPods}'
start_pod "$muster"
expect "the container cannot write to its image" true \
  "$(of_pod '.spec.containers[0].securityContext.readOnlyRootFilesystem')"
add_endpoints muster-webhook
follow_service_monitor
kubectl create --filename="$repository/examples/train.yaml"
eventually "a gang is bound in one rack" prints '[4]' pods_by_rack train
eventually "the webhook answers through its Service" prints true submit_queued probe --dry-run=server
expect "a queued Job is suspended" true "$(submit_queued first)"
eventually "it is admitted and bound" prints '[2]' pods_by_rack first
eventually "its queue counts it" prints 1 \
  kubectl get clusterqueue team --output=jsonpath='{.status.admittedWorkloads}'
expect "the chart's flow schemas take Muster's requests" "muster:muster muster-lease:leader-election" \
  "$(kubectl get --raw /metrics |
    sed -En 's/^apiserver_flowcontrol_dispatched_requests_total.flow_schema="(muster.*)",priority_level="(.*)".*/\1:\2/p' | xargs)"

echo "Views"
eventually "the API server reaches the views" kubectl wait $views --for=condition=Available --timeout=0
expect "muster get workloads needs only a kubeconfig" "first train" "$(seen_by member)"
expect_none "it shows nothing to one who may list no pods" seen_by scraper
for path in / /app.js /apis/views.muster.dev/v1/workloads; do
  expect "$path takes TLS and a token" "200 401 404 404" \
    "$(secure $path member) $(secure $path) $(plain $path) $(plain $path --header 'Host: localhost')"
done
expect "only the named account reads the metrics" "403 200" "$(secure /metrics member) $(secure /metrics scraper)"
families() { grep --only-matching -E '^(kueue|muster)_' answer.txt | sort --unique | xargs; }
expect "those of the queues are among them" "kueue_ muster_" "$(families)"
expect "the plain port leaves those out" "200 muster_" "$(plain /metrics) $(families)"
kubectl patch "$(kubectl get workloads --output=name | grep first)" --type=merge --patch='{"spec": {"active": false}}'
eventually "Prometheus, set up as the ServiceMonitor says, sees an eviction" finds 'rate(kueue_evicted_workloads_total[1m])'
check_metrics kueue_

echo "Upgrade"
before=$(hooks)
views_before=$(views_spec)
checksum=$(of_pod '.metadata.annotations["muster.dev/config-checksum"]')
release upgrade "$chart" --values="$here/values.yaml" --set autoscale.enabled=true,volcanoJobs.enabled=true
stop_pod
expect "the registration stands" "$before" "$(hooks)"
expect "Helm leaves the APIService as Muster made it" "$views_before" "$(views_spec)"
refused "failed calling webhook" submit_queued probe --dry-run=server
start_pod "$muster"
[[ $(of_pod '.metadata.annotations["muster.dev/config-checksum"]') != "$checksum" ]] ||
  fail "a new configuration must restart the pods"
expect "the new configuration holds" "queued.muster.dev queue-required.muster.dev fractions.muster.dev" "$(hooks)"
expect "a second queued Job is suspended" true "$(submit_queued second)"
eventually "the new leader binds it" prints '[2]' pods_by_rack second
sed 's/^  queue: research$/&\n  schedulerName: muster/' "$repository/examples/volcano.yaml" | kubectl create --filename=-
eventually "a Volcano Job gets its pods" kubectl get pod mpi-worker-0 mpi-worker-1
eventually "the new leader answers muster get workloads" prints "first second train" seen_by member
expect "Helm and Muster share the APIService's Service" "helm muster" \
  "$(kubectl get $views --show-managed-fields --output=json |
    jq --raw-output '[.metadata.managedFields[] | select(.fieldsV1["f:spec"]["f:service"]).manager] | sort | join(" ")')"
for resource in daemonsets provisioningrequests studies subjectaccessreviews sweeps tokenreviews; do
  [[ $(requests ".objectRef.resource == \"$resource\"") ]] || fail "Muster never asked for $resource"
done
expect_none "no request was forbidden" forbidden
refused Forbidden kubectl --token="$(<account/token)" get secrets
eventually "one that is would be noticed" is_forbidden default/secrets

echo "Uninstall"
before=$(users_objects)
release uninstall
# Muster still runs, as it would while its pod ends, and looks to its registration every 3 s.
# The audit log will not do: with the account gone, it may no longer know the request for Muster's.
eventually "Muster is turned away" grep 'the webhook is not up to date.*HTTP 40[13]' muster.log
expect_none "no registration is left" registrations
stop_pod
expect "queues, jobs and their pods are left" "$before" "$(users_objects)"
eventually "queued Jobs can be created" submit_queued probe --dry-run=server
expect_none "nothing of the release is left" kubectl get --all-namespaces --output=name \
  --selector=app.kubernetes.io/name=muster \
  clusterroles,clusterrolebindings,configmaps,deployments,flowschemas,poddisruptionbudgets,prioritylevelconfigurations,roles,services

echo "Install again, and turn the webhook off"
release install "$chart"
start_pod "$muster"
expect "it registers again" "queued.muster.dev fractions.muster.dev" "$(hooks)"
release upgrade "$chart" --set webhook.enabled=false
expect_none "no registration is left" registrations
stop_pod
start_pod "$muster"
