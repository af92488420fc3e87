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

// Lets only one pod with vGPUs at a time be bound to a node, since Volcano's device plugin cannot
// tell two apart. A node is busy from a bind until the plugin has allocated the pod's devices, or
// the pod has started, ended or gone. Apart from binds in flight, the state is read from the pods,
// so it survives a restart and covers other schedulers' pods.
class VgpuHandshake {
 public:
  // The time for which Volcano's own node lock lasts.
  static constexpr Duration kLockTimeout = std::chrono::minutes(5);

  struct Waiter {
    PodId pod = PodId::None;
    bool has_begun = false;  // the engine has begun its bind
  };

  // Marks the node as busy, for a bind that is about to be sent.
  void on_bind(PodId pod, const std::string& node, Time now);
  // Updates a pod that has no bind in flight. The record is null if the pod is gone.
  void on_pod(PodId pod, const cache::PodRecord* record, Time now);

  bool is_busy(const std::string& node, Time now) const;
  // The value of volcano.sh/vgpu-time that makes the plugin choose a pod that is bound at `now`.
  uint64_t time_for(const std::string& node, Time now) const;

  void enqueue(Waiter waiter, const std::string& node);
  std::optional<Waiter> dequeue(PodId pod);
  // Null if the pod is not waiting for a node.
  const std::string* node_awaited_by(PodId pod) const;
  // Takes the first waiter of a node that is no longer busy.
  std::optional<Waiter> take_due(Time now);
  Time next_deadline() const { return waited_nodes_.next_deadline(); }

 private:
  // A pod that the plugin may mistake for the one that the kubelet is admitting.
  struct Candidate {
    uint64_t time = 0;
    std::optional<Time> awaited_until = {};  // unset once the kubelet is done with the pod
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
  TimerQueue<std::string> waited_nodes_;  // when each node with waiters is free
};

}  // namespace muster::controllers
