#pragma once

#include <set>
#include <string>

#include "clients/kube/transport.h"
#include "dialects/version_discovery.h"

namespace muster::service {

// Logs a warning when a kind is served only in versions that Muster does not read. A reflector
// cannot tell such a kind from one that is not installed.
class VersionWatch {
 public:
  // Starts at once. The transport and the kinds must outlive the watch.
  VersionWatch(kube::Transport& transport, std::span<const dialects::Kind> kinds);
  VersionWatch(const VersionWatch&) = delete;
  VersionWatch& operator=(const VersionWatch&) = delete;
  ~VersionWatch() { transport_.cancel(pending_); }

 private:
  void request();
  void on_response(const kube::Response& response);
  void report();
  void schedule_next_request();

  kube::Transport& transport_;
  std::span<const dialects::Kind> kinds_;
  dialects::VersionDiscovery discovery_;
  std::set<std::string> warnings_;  // from the last discovery
  kube::Transport::Ticket pending_ = 0;
};

}  // namespace muster::service
