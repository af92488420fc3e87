#pragma once

#include <atomic>
#include <functional>
#include <string>

#include "clients/kube/lease.h"
#include "clients/kube/transport.h"

namespace muster::kube {

struct ElectionOptions {
  std::string lease_namespace;
  std::string lease_name;
  std::string identity;  // of this process: no other may ever use it, not even after a restart
  Duration lease_duration = std::chrono::seconds(15);
  Duration renew_deadline = std::chrono::seconds(10);
  Duration retry_period = std::chrono::seconds(2);
};

struct ElectionCallbacks {
  std::function<void()> won = [] {};
  // Leadership is lost for good: the election does not run again, and the process should stop
  // writing and exit.
  std::function<void(const std::string& cause)> lost = [](const std::string&) {};
  // A request failed and will be retried. This is only for the log.
  std::function<void(const std::string& message)> failed = [](const std::string&) {};
};

// Elects one leader among the processes that name the same Lease.
//
// Clocks of different machines are never compared. A candidate takes over once it has seen the
// Lease unchanged for its duration; a leader gives up sooner than that after its last renewal.
class LeaderElection {
 public:
  // Starts at once. Throws std::invalid_argument unless retry period < renew deadline < duration.
  LeaderElection(Transport& transport, ElectionOptions options, ElectionCallbacks callbacks);
  LeaderElection(const LeaderElection&) = delete;
  LeaderElection& operator=(const LeaderElection&) = delete;
  ~LeaderElection();

  // No other process leads before this instant, which is in the past unless this one leads. Check
  // it before each write: after a pause of the process, `lost` may not have run yet. Safe to call
  // from any thread.
  Instant leads_until() const { return leads_until_; }

  // Leaves the election, and releases the Lease if this process holds it, so that a standby need
  // not wait. End all writes first. Only `done` is called after this, whether or not the server
  // could be reached.
  void stop(std::function<void()> done);

 private:
  void attempt();
  void read();
  void on_read(const Response& response);
  void write();
  void on_written(const Response& response, Instant sent);
  bool observe(const Response& response);
  void retry();
  void lose(const std::string& cause);
  void withdraw();
  void release(int attempts, const std::function<void()>& done);

  bool leading() const { return leads_until() != Instant::min(); }
  Request request(std::string method, std::string body = {}) const;

  Transport& transport_;
  ElectionOptions options_;
  ElectionCallbacks callbacks_;

  Transport::Ticket pending_ = 0;  // the one request, or the wait before it
  Transport::Ticket deadline_ = 0;
  std::atomic<Instant> leads_until_ = Instant::min();

  Lease lease_;         // as last seen
  Instant changed_at_;  // when its spec was first seen as it is
  Instant attempted_at_;
  bool version_current_ = false;  // this process wrote `lease_`, so a renewal needs no read
  bool ever_wrote_ = false;
};

}  // namespace muster::kube
