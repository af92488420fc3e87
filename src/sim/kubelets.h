#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "model/agenda.h"
#include "sim/cluster.h"

namespace muster::sim {

// Stands in for the kubelets, and for the controllers that clear pods off a node that is gone, not
// ready or tainted NoExecute. A pod starts when it is bound, and succeeds after its run time.
class Kubelets final : public Watcher {
 public:
  explicit Kubelets(Cluster& cluster) : cluster_(cluster) { cluster.add_watcher(*this); }

  void changed(const dialects::Object& object) override;
  void deleted(const dialects::Object& object) override;

  // For the pods of a gang, which make progress only together.
  void set_end(const std::string& pod, Time end);

  void run();
  Time wake() const { return agenda_.wake(); }

 private:
  struct Running {
    std::string node;
    Time ends = kNever;
    Time evicted = kNever;
    Time leaves = kNever;
  };

  void pod_changed(const dialects::Pod& pod);
  void forget(const std::string& pod);
  void heed_taints(const std::string& key, Running& running);
  void schedule(const std::string& key, const Running& running);

  Cluster& cluster_;
  absl::flat_hash_map<std::string, Running> running_;
  std::map<std::string, std::set<std::string>> pods_by_node_;
  std::map<std::string, std::vector<Taint>> evicting_taints_;  // by node
  Agenda<std::string> agenda_;
};

}  // namespace muster::sim
