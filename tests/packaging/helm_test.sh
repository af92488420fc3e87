#!/usr/bin/env bash
# A release from install to uninstall, with the real Helm on the real API server.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=tests/packaging/cluster.sh
source "$here/cluster.sh"
need bwrap curl etcd helm jq kube-apiserver kube-controller-manager kubectl openssl socat
isolate
enter_scratch

release() { helm "$1" muster --namespace=$space "${@:2}" >helm.log; }
prints() { [[ $("${@:2}") == "$1" ]]; }
forbidden() { requests '.responseStatus.code | . == 401 or . == 403'; }
is_forbidden() { forbidden | grep "$1"; }
hooks() { kubectl get mutatingwebhookconfiguration muster --output=jsonpath='{.webhooks[*].name}'; }
registrations() { kubectl get {mutating,validating}webhookconfiguration/muster --ignore-not-found --output=name; }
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

start_cluster
kubectl create namespace $space
kubectl label namespace $space pod-security.kubernetes.io/enforce=restricted
"$muster" install --crds-only >/dev/null
kubectl create --filename="$repository/examples/demo/cluster.yaml" --filename="$repository/examples/team.yaml" \
  --filename="$here/flavor.yaml" >/dev/null
kubectl label nodes --all pool=gpu >/dev/null

echo "Install"
release install "$chart"
eventually "two pods pass the restricted standard, under the disruption budget" prints 2 \
  kubectl --namespace=$space get poddisruptionbudget muster --output=jsonpath='{.status.expectedPods}'
start_pod "$muster"
expect "the container cannot write to its image" true \
  "$(of_pod '.spec.containers[0].securityContext.readOnlyRootFilesystem')"
start_proxy muster-webhook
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

echo "Upgrade"
before=$(hooks)
checksum=$(of_pod '.metadata.annotations["muster.dev/config-checksum"]')
release upgrade "$chart" --values="$here/values.yaml" --set autoscale.enabled=true,volcanoJobs.enabled=true
stop_pod
expect "the registration stands" "$before" "$(hooks)"
refused "failed calling webhook" submit_queued probe --dry-run=server
start_pod "$muster"
[[ $(of_pod '.metadata.annotations["muster.dev/config-checksum"]') != "$checksum" ]] ||
  fail "a new configuration must restart the pods"
expect "the new configuration holds" "queued.muster.dev queue-required.muster.dev fractions.muster.dev" "$(hooks)"
expect "a second queued Job is suspended" true "$(submit_queued second)"
eventually "the new leader binds it" prints '[2]' pods_by_rack second
sed 's/^  queue: research$/&\n  schedulerName: muster/' "$repository/examples/volcano.yaml" | kubectl create --filename=-
eventually "a Volcano Job gets its pods" kubectl get pod mpi-worker-0 mpi-worker-1
for resource in daemonsets provisioningrequests studies sweeps; do
  [[ $(requests ".objectRef.resource == \"$resource\"") ]] || fail "Muster never asked for $resource"
done
expect_none "no request was forbidden" forbidden

echo "Uninstall"
before=$(users_objects)
release uninstall
# Muster still runs, as it would while its pod ends, and looks to its registration every 3 s.
eventually "Muster is turned away" is_forbidden 'muster-webhook\|webhookconfigurations'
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
