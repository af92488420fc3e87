#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "assembly/records.h"
#include "model/agenda.h"

namespace muster::assembly {

// What nodes say of their own end, and what their pods show of them.
class NodeHealth {
 public:
  // Takes note of its notice and its draining cards, and taints it if it is set aside.
  void furnish(Node& node);
  void forget(const std::string& node);
  void note_change(const PodRecord& record, const dialects::Pod& after);
  // Returns the nodes that must be furnished again. It takes the number that there are.
  std::set<std::string> settle(size_t nodes, Time now);
  Time wake() const { return set_aside_.wake(); }

  // Those that the cloud is about to take back.
  const std::set<std::string>& doomed() const { return doomed_; }
  const std::set<std::string>& draining() const { return draining_; }

 private:
  struct Failure {
    std::string node;
    std::string owner;
    Time started;
  };

  std::set<std::string> doomed_;
  std::set<std::string> draining_;
  std::vector<Failure> fresh_;
  std::map<std::string, std::map<std::string, Time>> failures_;  // by node, then by owner
  Agenda<std::string> set_aside_;
  size_t set_aside_count_ = 0;
};

}  // namespace muster::assembly
