#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "clients/http/api_server.h"
#include "clients/http/authority.h"
#include "tools/sandbox/port.h"
#include "tools/sandbox/process.h"
#include "tools/sandbox/temporary_folder.h"

namespace muster::sandbox {

// Real nodes have no kube-proxy, so the API server itself listens where their pods look for it: on
// port 443 of the first address for Services. The caller's network namespace must have that
// address.
struct ServiceNetwork {
  std::string range;
  std::string first_address;
};

// A real etcd and kube-apiserver on loopback, with their files in a temporary folder.
// Functions that start a program throw MissingProgram, or std::runtime_error with its log.
class ControlPlane {
 public:
  // Returns once the API server is ready.
  explicit ControlPlane(std::string feature_gates = {},
                        std::optional<ServiceNetwork> real_nodes = {});

  // Starts kube-controller-manager. The controllers that expect real nodes run only when there are
  // any.
  void start_controllers(std::vector<std::string> flags = {});
  Process& start_kube_scheduler(std::vector<std::string> flags = {});
  // Stops the controller manager and kube-scheduler, and leaves etcd and the API server running.
  void stop_clients();

  // These simulate a crash, and a restart on the same port with the same data.
  void stop_api_server();
  void start_api_server();
  void restart_etcd();
  bool was_interrupted() const { return was_interrupted_; }

  // Throws when a program has ended by itself.
  void require_running();

  // These three authenticate as the administrator.
  const std::filesystem::path& kubeconfig() const { return kubeconfig_; }
  const std::string& token() const { return token_; }
  http::ApiServer server() const;

  std::string etcd_url() const { return "http://" + etcd_port_.address(); }
  std::string url() const { return "https://" + api_host() + ':' + std::to_string(api_port()); }
  // The authority that signed the API server's certificate. The API server trusts the client
  // certificates that it issues.
  const http::Authority& authority() const { return authority_; }
  const TemporaryFolder& folder() const { return folder_; }

 private:
  std::string api_host() const { return real_nodes_ ? real_nodes_->first_address : "127.0.0.1"; }
  int api_port() const { return real_nodes_ ? 443 : api_port_.number(); }
  std::vector<std::string> flags_for_nodes() const;
  void write_credentials();
  void start_etcd();
  void start(std::optional<Process>& process, std::string_view program,
             std::vector<std::string> flags);
  void start_client(std::optional<Process>& process, std::string_view program,
                    std::vector<std::string> flags);
  std::string file(std::string_view name) const { return folder_.path() / name; }

  std::string feature_gates_;
  std::optional<ServiceNetwork> real_nodes_;
  TemporaryFolder folder_;
  http::Authority authority_;
  std::string token_ = http::random_token();
  std::filesystem::path kubeconfig_ = file("kubeconfig");
  Port etcd_port_;
  Port etcd_peer_port_;
  Port api_port_;
  bool was_interrupted_ = false;

  // The processes come last, so that they end before their folder is removed.
  std::optional<Process> etcd_;
  std::optional<Process> api_server_;
  std::optional<Process> controllers_;
  std::optional<Process> kube_scheduler_;
};

}  // namespace muster::sandbox
