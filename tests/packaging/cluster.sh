# shellcheck shell=bash
# A real control plane that audits Muster, and a stand-in for the kubelet that runs
# the release's pod as its manifest says. `muster sandbox` will not do, as it runs a Muster itself.

space=muster-system
account=system:serviceaccount:$space:muster
# An endpoint may not be on loopback. This address exists only in the test's network namespace.
pod_address=192.0.2.1

# Takes a name, and more flags for openssl.
make_certificate() {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj "/CN=$1" \
    -keyout "$1.key" -out "$1.crt" "${@:2}" 2>openssl.log
}

start_cluster() {
  ip address add $pod_address/32 dev lo
  make_certificate server -addext subjectAltName=IP:127.0.0.1
  make_certificate proxy-ca
  make_certificate front-proxy -CA proxy-ca.crt -CAkey proxy-ca.key \
    -addext basicConstraints=CA:FALSE -addext extendedKeyUsage=clientAuth
  local token
  token=$(openssl rand -hex 16)
  echo "$token,admin,admin,system:masters" >tokens.csv
  cat >"$KUBECONFIG" <<END
current-context: test
contexts: [{name: test, context: {cluster: test, user: admin}}]
clusters: [{name: test, cluster: {server: "https://127.0.0.1:6443", certificate-authority: server.crt}}]
users: [{name: admin, user: {token: "$token"}}]
END
  cat >audit.yaml <<END
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules: [{level: Metadata, users: ["$account"]}]
END
  etcd --data-dir=etcd --unsafe-no-fsync --listen-peer-urls=http://127.0.0.1:2380 \
    --listen-client-urls=http://127.0.0.1:2379 --advertise-client-urls=http://127.0.0.1:2379 &>etcd.log &
  # It calls a Service at its endpoints, so no kube-proxy is needed.
  kube-apiserver --etcd-servers=http://127.0.0.1:2379 --bind-address=127.0.0.1 \
    --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --enable-aggregator-routing \
    --service-cluster-ip-range=127.1.0.0/16 --tls-cert-file=server.crt \
    --tls-private-key-file=server.key --token-auth-file=tokens.csv --authorization-mode=RBAC \
    --service-account-issuer=https://127.0.0.1:6443 --service-account-key-file=server.crt \
    --service-account-signing-key-file=server.key --disable-admission-plugins=TaintNodesByCondition \
    --requestheader-client-ca-file=proxy-ca.crt --requestheader-allowed-names=front-proxy \
    --requestheader-username-headers=X-Remote-User --requestheader-group-headers=X-Remote-Group \
    --requestheader-extra-headers-prefix=X-Remote-Extra- \
    --proxy-client-cert-file=front-proxy.crt --proxy-client-key-file=front-proxy.key \
    --audit-policy-file=audit.yaml --audit-log-path=audit.json &>kube-apiserver.log &
  eventually "the API server is ready" kubectl get --raw /readyz
  kube-controller-manager --kubeconfig="$KUBECONFIG" --secure-port=0 --leader-elect=false \
    --controllers=deployment,disruption,garbagecollector,job,replicaset,serviceaccount \
    &>kube-controller-manager.log &
}

# Prints a pod of the Deployment's present revision.
newest_pod() {
  kubectl --namespace=$space get deployments,replicasets,pods --output=json | jq --exit-status '
    def revision: .metadata.annotations["deployment.kubernetes.io/revision"];
    .items | (.[] | select(.kind == "Deployment" and .status.observedGeneration == .metadata.generation)
      | revision) as $revision
    | (.[] | select(.kind == "ReplicaSet" and revision == $revision).metadata.uid) as $set
    | first(.[] | select(.metadata.ownerReferences[0].uid == $set))'
}

of_pod() { jq --raw-output "$1" pod.json; }

pod_port() { of_pod ".spec.containers[0].ports[] | select(.name == \"$1\") | .containerPort"; }

probe() {
  local request=".spec.containers[0].$1.httpGet"
  curl --silent --show-error --fail \
    "http://127.0.0.1:$(pod_port "$(of_pod "$request.port")")$(of_pod "$request.path")"
}

# Takes the program. It sees the system's libraries and the pod's volumes, and can write nowhere.
start_pod() {
  eventually "the Deployment has a pod" newest_pod
  newest_pod >pod.json
  mkdir -p config account
  kubectl --namespace=$space get configmap --output=jsonpath='{.data.config\.yaml}' \
    "$(of_pod '.spec.volumes[] | select(.name == "config").configMap.name')" >config/config.yaml
  kubectl --namespace=$space create token "$(of_pod .spec.serviceAccountName)" >account/token
  cp server.crt account/ca.crt
  local args
  mapfile -t args < <(of_pod '.spec.containers[0].args[]')
  bwrap --unshare-user --uid "$(of_pod .spec.securityContext.runAsUser)" --cap-drop ALL \
    --ro-bind /usr /usr --ro-bind /lib /lib --ro-bind-try /lib64 /lib64 --dev /dev \
    --ro-bind "$1" /muster --ro-bind account /var/run/secrets/kubernetes.io/serviceaccount \
    --ro-bind config "$(of_pod '.spec.containers[0].volumeMounts[] | select(.name == "config").mountPath')" \
    --remount-ro / --clearenv --setenv KUBERNETES_SERVICE_HOST 127.0.0.1 \
    --setenv KUBERNETES_SERVICE_PORT 6443 --info-fd 3 /muster "${args[@]}" 3>container.json &>muster.log &
  container=$!
  eventually "the readiness probe passes" probe readinessProbe
  eventually "the liveness probe passes" probe livenessProbe
}

stop_pod() {
  kill -TERM "$(jq '.["child-pid"]' container.json)"
  wait "$container" || fail "Muster did not stop cleanly"
}

# Takes a Service, which must select the pod.
add_endpoints() {
  local service name target
  service=$(kubectl --namespace=$space get service "$1" --output=json)
  expect "the Service $1 selects the pod" "$(of_pod .metadata.labels)" \
    "$(of_pod ".metadata.labels + $(jq .spec.selector <<<"$service")")"
  while read -r name target; do
    cat <<END
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: $1-$name, labels: {kubernetes.io/service-name: $1}}
addressType: IPv4
endpoints: [{addresses: [$pod_address], conditions: {ready: true}}]
ports: [{name: $name, port: $(pod_port "$target")}]
END
  done >endpoints.yaml < <(jq --raw-output '.spec.ports[] | "\(.name) \(.targetPort)"' <<<"$service")
  kubectl --namespace=$space create --filename=endpoints.yaml >/dev/null
}

# Takes a condition on the audit log's entries, and prints those requests of Muster's.
requests() { jq --raw-output "select($1) | \"\(.verb) \(.requestURI)\"" audit.json | sort --unique; }
