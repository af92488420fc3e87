#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/cluster.h"
#include "sim/faults.h"

namespace muster::sim {

// Makes nodes unreachable for as long as they have a fault.
class FaultPlayer {
 public:
  FaultPlayer(Cluster& cluster, std::vector<NodeFault> faults)
      : cluster_(cluster), start_(cluster.now()), faults_(std::move(faults)) {}

  void run();
  Time wake() const { return next_ == faults_.size() ? kNever : start_ + faults_[next_].at; }
  int outages() const { return outages_; }

 private:
  void set_reachable(const std::string& name, bool is_reachable);

  Cluster& cluster_;
  Time start_;
  std::vector<NodeFault> faults_;
  size_t next_ = 0;
  std::map<std::string, int> open_;  // faults, by node
  int outages_ = 0;
};

}  // namespace muster::sim
