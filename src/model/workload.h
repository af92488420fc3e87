#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/copy_on_write.h"
#include "model/group.h"
#include "model/queue_binding.h"
#include "model/time.h"
#include "model/timing.h"

namespace muster {

// Why the engine does not try to schedule a workload.
struct Blocker {
  enum class Kind {
    Incomplete,  // some of its pods, or an object that they need, do not exist yet
    Held,        // suspended or gated
    Invalid,
    Refused,        // the API server rejected its last bind
    Misconfigured,  // its queue is missing or inactive, or does not accept it
    Dependent,      // it waits for other workloads
    Fatal,          // its pods must be failed
  };

  Kind kind = Kind::Invalid;
  std::string message;
  // Whether the blocker also applies to a gang that has started.
  bool is_final() const { return kind == Kind::Invalid || kind == Kind::Fatal; }
  bool operator==(const Blocker&) const = default;
};

enum class WorkloadId : uint64_t { None = 0 };

// Why a workload must give up its nodes.
struct Eviction {
  enum class Cause {
    // The first five causes *release* a workload: it can make no progress where it is.
    QueueStopped,        // only for an increment; a gang's Workload object records this itself
    PartialGangTimeout,  // it stayed partly placed for too long
    Displaced,           // its missing members do not fit, but the whole gang fits elsewhere
    Stuck,               // one of its pods does not terminate
    CannotStart,         // its containers fail to start
    Recorded,            // the eviction was read from the API server
    Priority,
    WithinQueue,
    Reclaim,
    ReclaimWhileBorrowing,
    Fairness,
    Backfill,         // it was a guest on reserved capacity
    Defragmentation,  // it is moved to make room for a larger workload
    UnhealthyNode,    // it is moved off an unhealthy node
    Repair,           // it is an increment, and its own gang needs the capacity
  };

  Cause cause = Cause::PartialGangTimeout;
  std::string subject = {};  // the preemptor, or else a description of the fault
  Time decided = {};

  bool is_release() const { return cause <= Cause::CannotStart; }
};

// How a workload got its nodes.
enum class StartKind : uint8_t { Immediate, Reserved, Backfilled };

// The only unit of scheduling, whatever API it came from. A single pod is a pod set of one member.
struct Workload {
  std::string name;  // breaks ties in the queue
  int32_t priority = 0;
  Time created = {};
  Group root = {};
  std::optional<Blocker> blocker = {};
  // Nodes that rejected a member. They are used again only if nothing else fits.
  std::vector<std::string> avoided_nodes = {};
  CopyOnWrite<QueueBinding> queue_binding = {};
  std::string topology = {};  // if empty, the first Topology that has the requested levels

  // The priority of the pods' PriorityClass. It decides preemption whenever either side has no
  // queue.
  int32_t pod_priority = 0;
  bool preempts = true;
  bool evictable = true;
  bool has_controller = false;            // a controller recreates its pods after an eviction
  WorkloadId service = WorkloadId::None;  // set if it is a replica of a service
  // It succeeds earlier pods, so the reservations of younger workloads yield to it.
  bool keeps_place = false;
  bool is_under_way = false;  // an earlier step has run, so capacity is held for this step's pods
  bool is_surge = false;      // it is the extra replica of a rolling update
  // Set for an increment, which is a set of pods above a gang's minimum, to that gang. An increment
  // has its gang's preemption rights, is the first of its priority to be evicted, and is evicted
  // with its gang.
  WorkloadId gang = WorkloadId::None;
  // All members, while the workload waits and `root` is only one of the ways to meet its minimums.
  CopyOnWrite<Group> tree = {};
  // The steps that must be able to start after `root` has finished.
  CopyOnWrite<std::vector<Group>> later_steps = {};
  Timing timing = {};

  bool is_increment() const { return gang != WorkloadId::None; }
  bool is_remote() const {
    return queue_binding && queue_binding->bind_mode == QueueBinding::BindMode::Remote;
  }
  bool operator==(const Workload&) const = default;
};

}  // namespace muster
