#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "model/agenda.h"
#include "sim/cluster.h"

namespace muster::sim {

// Stands in for the kubelets, and for the controllers that clear pods off a node that is gone, not
// ready or tainted NoExecute. A pod starts when it is bound, and succeeds after its run time. One
// that is deleted ends after its grace period, and then goes. On an unreachable node nothing ends.
class Kubelets final : public Watcher {
 public:
  // What matters only where things go wrong.
  struct Rigor {
    Duration time_to_remove;  // from the end of a deleted pod; a real kubelet takes about a second
    bool rejects;             // a pod for which its node has no room
  };
  static constexpr Rigor kRealistic{std::chrono::seconds(1), true};

  explicit Kubelets(Cluster& cluster, Rigor rigor = {}) : cluster_(cluster), rigor_(rigor) {
    cluster.add_watcher(*this);
  }

  void changed(const dialects::Object& object) override;
  void deleted(const dialects::Object& object) override;

  // For the pods of a gang, which make progress only together.
  void set_end(const std::string& pod, Time end);

  void run();
  Time wake() const { return std::min(agenda_.wake(), removals_.wake()); }
  // That are not terminating.
  bool has_pods() const;

 private:
  struct Running {
    std::string node;
    Time ends = kNever;
    Time evicted = kNever;
    Time leaves = kNever;
    bool is_rejected = false;
    bool is_orphaned = false;    // its node is gone
    bool seems_unready = false;  // because its node is
  };

  struct Host {
    std::vector<Taint> evicting_taints = {};
    std::set<std::string> pods = {};
    bool is_ready = true;
    bool is_reachable = true;
    bool is_out_of_service = false;
  };

  void node_changed(const Node& node);
  void pod_changed(const dialects::Pod& pod);
  bool has_room(const dialects::Pod& pod);
  void forget(const std::string& pod);
  void heed_taints(const std::string& key, Running& running);
  void schedule(const std::string& key, const Running& running);
  bool is_collected(const Running& running);
  void advance(const std::string& key, Running& running);

  Cluster& cluster_;
  Rigor rigor_;
  absl::flat_hash_map<std::string, Running> running_;
  std::map<std::string, Host> hosts_;
  Agenda<std::string> agenda_;
  Agenda<std::string> removals_;
};

}  // namespace muster::sim
