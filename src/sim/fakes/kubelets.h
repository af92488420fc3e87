#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "model/timer_queue.h"
#include "sim/api_server/fake_api_server.h"

namespace muster::sim {

// Stands in for the kubelets, and for the controllers that clear pods off a node that is gone, not
// ready or tainted NoExecute. A pod starts when it is bound, and succeeds after its run time. A
// deleted pod ends after its grace period, and is then removed. No pod ends on an unreachable node.
class FakeKubelets final : public Watcher {
 public:
  // Behaviour that matters only to tests of failures, and is off by default.
  struct Options {
    Duration time_to_remove;  // after a deleted pod has ended; a real kubelet takes about a second
    bool rejects;             // whether a pod that does not fit its node is rejected
  };
  static constexpr Options kRealistic{std::chrono::seconds(1), true};

  explicit FakeKubelets(FakeApiServer& server, Options options = {})
      : server_(server), options_(options) {
    server.add_watcher(*this);
  }

  void changed(const dialects::Object& object) override;
  void deleted(const dialects::Object& object) override;

  // Overrides when a pod succeeds. The pods of a gang need this, since they make progress only
  // together.
  void set_end(const std::string& pod, Time end);

  void run();
  Time next_deadline() const {
    return std::min(timers_.next_deadline(), removals_.next_deadline());
  }
  // Whether any pod is running and not terminating.
  bool has_pods() const;

 private:
  struct PodState {
    std::string node;
    Time ends = kNever;     // it succeeds
    Time evicted = kNever;  // its toleration of a NoExecute taint runs out
    Time leaves = kNever;   // its grace period ends
    bool is_rejected = false;
    bool is_orphaned = false;    // the pod's node is gone
    bool seems_unready = false;  // the pod is marked unready because its node is
  };

  struct NodeState {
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
  void update_eviction_time(const std::string& key, PodState& state);
  void schedule(const std::string& key, const PodState& state);
  bool is_collected(const PodState& state);
  void advance(const std::string& key, PodState& state);

  FakeApiServer& server_;
  Options options_;
  absl::flat_hash_map<std::string, PodState> running_;
  std::map<std::string, NodeState> nodes_;
  TimerQueue<std::string> timers_;
  TimerQueue<std::string> removals_;
};

}  // namespace muster::sim
