#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/api_server/fake_api_server.h"
#include "sim/faults.h"

namespace muster::sim {

// Replays node faults: a node has the unreachable taint for as long as it has a fault.
class FaultPlayer {
 public:
  FaultPlayer(FakeApiServer& server, std::vector<NodeFault> faults)
      : server_(server), start_(server.now()), faults_(std::move(faults)) {}

  void run();
  Time next_deadline() const {
    return next_ == faults_.size() ? kNever : start_ + faults_[next_].at;
  }
  int outages() const { return outages_; }

 private:
  void set_reachable(const std::string& name, bool is_reachable);

  FakeApiServer& server_;
  Time start_;
  std::vector<NodeFault> faults_;
  size_t next_ = 0;
  std::map<std::string, int> open_;  // the number of open faults, by node
  int outages_ = 0;
};

}  // namespace muster::sim
