#pragma once

#include <thread>

#include "clients/http/curl_transport.h"
#include "clients/kube/leader_election.h"

namespace muster::service {

// Runs leader election on a thread and a connection of its own, so that no load delays a renewal of
// the lease. The callbacks run on that thread.
class LeaderElector {
 public:
  LeaderElector(http::ApiServer server, kube::ElectionOptions options,
                kube::ElectionCallbacks callbacks);
  LeaderElector(const LeaderElector&) = delete;
  LeaderElector& operator=(const LeaderElector&) = delete;

  bool leads() const { return std::chrono::steady_clock::now() < election_.leads_until(); }

  // Releases the lease, so that a standby need not wait for it to expire.
  void resign();
  bool is_stalled() const { return transport_.is_stalled(); }

 private:
  http::CurlTransport transport_;
  kube::LeaderElection election_;
  std::jthread thread_;
};

}  // namespace muster::service
