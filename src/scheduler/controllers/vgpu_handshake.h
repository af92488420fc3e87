#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>

#include <absl/container/flat_hash_map.h>

#include "model/timer_queue.h"
#include "scheduler/cache/workload_entry.h"

namespace muster::controllers {

// Lets one pod with vGPUs at a time be bound to a node, since Volcano's plugin cannot tell two
// apart. A node is busy from a bind until the plugin has allocated the pod's devices, or the pod
// has started, ended or gone. All but a bind in flight is read from the pods, so it outlives a
// restart and covers other schedulers' pods.
class VgpuHandshake {
 public:
  // As long as Volcano's node lock lasts.
  static constexpr Duration kLockTimeout = std::chrono::minutes(5);

  struct Waiter {
    PodId pod = PodId::None;
    bool has_begun = false;  // its bind, in the engine
  };

  void on_bind(PodId pod, const std::string& node, Time now);
  // For a pod that has no bind in flight. The record is null if the pod has gone.
  void on_pod(PodId pod, const cache::PodRecord* ground_truth, Time now);

  bool is_busy(const std::string& node, Time now) const;
  // The value of volcano.sh/vgpu-time with which the plugin takes a pod that is bound now.
  uint64_t time_for(const std::string& node, Time now) const;

  void enqueue(Waiter waiter, const std::string& node);
  std::optional<Waiter> dequeue(PodId pod);
  // Null if the pod is in no line.
  const std::string* node_awaited_by(PodId pod) const;
  // The first in line at a node that is no longer busy.
  std::optional<Waiter> take_due(Time now);
  Time next_deadline() const { return waited_nodes_.next_deadline(); }

 private:
  // A pod that the plugin may take for the one that its kubelet admits.
  struct Candidate {
    uint64_t time = 0;
    std::optional<Time> awaited_until = {};  // none if its kubelet will not ask for it any more
  };

  struct NodeState {
    std::map<PodId, Candidate> candidates = {};
    std::deque<Waiter> waiters = {};

    Time busy_until() const;
  };

  void add_candidate(PodId pod, const std::string& node, Candidate candidate);
  std::optional<Candidate> remove_candidate(PodId pod);
  void reschedule(const std::string& node);

  absl::flat_hash_map<std::string, NodeState> nodes_;
  absl::flat_hash_map<PodId, std::string> candidate_nodes_;
  absl::flat_hash_map<PodId, std::string> waiter_nodes_;
  TimerQueue<std::string> waited_nodes_;  // the nodes that have waiters
};

}  // namespace muster::controllers
