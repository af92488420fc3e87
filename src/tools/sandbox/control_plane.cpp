#include "tools/sandbox/control_plane.h"

#include <array>
#include <utility>

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include "clients/http/client.h"
#include "clients/http/kubeconfig.h"
#include "tools/sandbox/programs.h"

namespace muster::sandbox {
namespace {

// The node lifecycle controller is left out: simulated nodes send no heartbeats, so it would evict
// their pods.
constexpr std::array kControllers = {
    "clusterrole-aggregation-controller",
    "cronjob-controller",
    "deployment-controller",
    "disruption-controller",
    "garbage-collector-controller",
    "job-controller",
    "ephemeral-volume-controller",
    "persistentvolume-binder-controller",
    "resourceclaim-controller",
    "namespace-controller",
    "pod-garbage-collector-controller",
    "replicaset-controller",
    "resourcequota-controller",
    "statefulset-controller",
    "ttl-after-finished-controller",
};

constexpr std::string_view kKubeconfig = R"(apiVersion: v1
kind: Config
current-context: muster-sandbox
contexts:
- name: muster-sandbox
  context: {{cluster: muster-sandbox, user: admin}}
clusters:
- name: muster-sandbox
  cluster: {{server: "{url}", certificate-authority-data: "{authority}"}}
users:
- name: admin
  user: {{token: "{token}"}}
)";

}  // namespace

ControlPlane::ControlPlane(std::string feature_gates, std::optional<ServiceNetwork> real_nodes)
    : feature_gates_(std::move(feature_gates)), real_nodes_(std::move(real_nodes)) {
  write_credentials();
  start_etcd();
  start_api_server();
}

void ControlPlane::start_controllers(std::vector<std::string> flags) {
  if (real_nodes_) {
    // By default the controller manager would create its volume plugin folder under /usr.
    flags.insert(flags.end(), {"--root-ca-file=" + file("ca.crt"),
                               "--flex-volume-plugin-dir=" + file("volume-plugins")});
  } else {
    flags.push_back(fmt::format("--controllers={}", fmt::join(kControllers, ",")));
  }
  start_client(controllers_, "kube-controller-manager", std::move(flags));
}

Process& ControlPlane::start_kube_scheduler(std::vector<std::string> flags) {
  start_client(kube_scheduler_, "kube-scheduler", std::move(flags));
  return *kube_scheduler_;
}

void ControlPlane::stop_clients() {
  controllers_.reset();
  kube_scheduler_.reset();
}

void ControlPlane::restart_etcd() {
  was_interrupted_ = true;
  etcd_.reset();
  start_etcd();
}

void ControlPlane::start_etcd() {
  start(etcd_, "etcd",
        {"--data-dir=" + file("etcd"), "--unsafe-no-fsync", "--listen-client-urls=" + etcd_url(),
         "--advertise-client-urls=" + etcd_url(),
         "--listen-peer-urls=http://" + etcd_peer_port_.address()});
}

void ControlPlane::stop_api_server() {
  was_interrupted_ = true;
  api_server_.reset();
}

std::vector<std::string> ControlPlane::flags_for_nodes() const {
  if (!real_nodes_) {
    return {"--service-cluster-ip-range=127.1.0.0/16",
            // Some clusters enable these plugins, which add to pods what their templates lack.
            "--enable-admission-plugins=ExtendedResourceToleration,PodNodeSelector",
            // Each of these plugins waits for a controller that does not run here.
            "--disable-admission-plugins=ServiceAccount,StorageObjectInUseProtection",
            "--disable-admission-plugins=TaintNodesByCondition"};
  }
  return {"--service-cluster-ip-range=" + real_nodes_->range,
          // Webhooks are called at their pods' addresses, and kubelets at their nodes'.
          "--enable-aggregator-routing", "--kubelet-preferred-address-types=InternalIP",
          "--kubelet-client-certificate=" + file("server.crt"),
          "--kubelet-client-key=" + file("server.key")};
}

void ControlPlane::start_api_server() {
  std::vector<std::string> flags = flags_for_nodes();
  flags.insert(flags.end(),
               {
                   "--etcd-servers=" + etcd_url(),
                   "--bind-address=" + api_host(),
                   fmt::format("--secure-port={}", api_port()),
                   // Endpoints may not name loopback, so the API server must not publish its own.
                   "--advertise-address=" + api_host(),
                   "--endpoint-reconciler-type=none",
                   "--tls-cert-file=" + file("server.crt"),
                   "--tls-private-key-file=" + file("server.key"),
                   "--client-ca-file=" + file("ca.crt"),
                   "--requestheader-client-ca-file=" + file("proxy-ca.crt"),
                   "--requestheader-allowed-names=front-proxy",
                   "--requestheader-username-headers=X-Remote-User",
                   "--requestheader-group-headers=X-Remote-Group",
                   "--requestheader-extra-headers-prefix=X-Remote-Extra-",
                   "--proxy-client-cert-file=" + file("proxy.crt"),
                   "--proxy-client-key-file=" + file("proxy.key"),
                   "--token-auth-file=" + file("tokens.csv"),
                   "--authorization-mode=RBAC",
                   "--feature-gates=" + feature_gates_,
                   "--service-account-issuer=" + url(),
                   "--service-account-key-file=" + file("server.crt"),
                   "--service-account-signing-key-file=" + file("server.key"),
               });
  start(api_server_, "kube-apiserver", std::move(flags));
  http::Client client(server(), /*retries=*/0);
  api_server_->wait_until([&] {
    etcd_->require_running();
    return client.call({.path = "/readyz"}).ok() &&
           client.call({.path = "/api/v1/namespaces/default"}).ok();
  });
}

void ControlPlane::require_running() {
  for (std::optional<Process>* process : {&etcd_, &api_server_, &controllers_, &kube_scheduler_}) {
    if (*process) (*process)->require_running();
  }
}

http::ApiServer ControlPlane::server() const {
  return http::find_api_server({.kubeconfig = kubeconfig_});
}

void ControlPlane::write_credentials() {
  const http::ClientIdentity serving =
      authority_.issue("kube-apiserver", "muster-sandbox", "DNS:localhost,IP:" + api_host());
  folder_.write("server.crt", serving.certificate);
  folder_.write("server.key", serving.key);
  folder_.write("ca.crt", authority_.certificate());
  // With this certificate the API server vouches for the users whose requests it proxies.
  const http::Authority proxies;
  const http::ClientIdentity proxy = proxies.issue("front-proxy", "muster-sandbox");
  folder_.write("proxy-ca.crt", proxies.certificate());
  folder_.write("proxy.crt", proxy.certificate);
  folder_.write("proxy.key", proxy.key);
  folder_.write("tokens.csv", token_ + ",admin,admin,system:masters\n");
  folder_.write(kubeconfig_.filename().string(),
                fmt::format(kKubeconfig, fmt::arg("url", url()), fmt::arg("token", token_),
                            fmt::arg("authority", absl::Base64Escape(authority_.certificate()))));
}

void ControlPlane::start(std::optional<Process>& process, std::string_view program,
                         std::vector<std::string> flags) {
  flags.insert(flags.begin(), find_program(program));
  process.emplace(std::move(flags), file(program) + ".log");
}

// Starts a client of the API server with no port and no lease, and without the default limit of 20
// to 50 requests a second.
void ControlPlane::start_client(std::optional<Process>& process, std::string_view program,
                                std::vector<std::string> flags) {
  flags.insert(flags.end(),
               {"--kubeconfig=" + kubeconfig_.string(), "--secure-port=0", "--leader-elect=false",
                "--kube-api-qps=5000", "--kube-api-burst=5000"});
  start(process, program, std::move(flags));
}

}  // namespace muster::sandbox
