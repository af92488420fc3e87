#pragma once

#include <set>
#include <string>

#include "clients/kube/transport.h"
#include "dialects/version_discovery.h"

namespace muster::service {

// Logs a warning when a kind comes to be served only in versions that Muster does not read. To a
// reflector that looks like a kind that is not installed.
class VersionWatch {
 public:
  // Starts at once. The transport and the kinds must outlive it.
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
  dialects::VersionDiscovery survey_;
  std::set<std::string> warnings_;  // of the last survey
  kube::Transport::Ticket pending_ = 0;
};

}  // namespace muster::service
