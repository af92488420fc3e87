#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/copy_on_write.h"
#include "model/pod.h"
#include "model/queue.h"
#include "model/time.h"

namespace muster {

// The most pods in one workload: the API server's own limit for an Indexed Job.
inline constexpr int64_t kMaxWorkloadPods = 100'000;

// Each run of `size` consecutive members stays in one domain of `level`.
struct SliceRequest {
  std::string level;
  int size = 1;
  bool is_exclusive = false;  // each run is also the group of an ExclusiveTopology term for `level`
  auto operator<=>(const SliceRequest&) const = default;
};

// How close together a group's pods must be.
struct TopologyRequest {
  enum class Kind {
    None,           // close together, unless a soft preference says otherwise
    Preferred,      // close together
    Required,       // in one domain of `level`
    Unconstrained,  // each pod where it scores best
  };

  Kind kind = Kind::None;
  std::string level = {};
  std::vector<SliceRequest> slices = {};  // widest first, each size dividing the one before
  bool any_label = false;  // the levels may be any node labels, even if no Topology lists them
  auto operator<=>(const TopologyRequest&) const = default;
};

// Requires one domain of any node label. An empty label requests nothing.
inline TopologyRequest one_domain_of(const std::string& label) {
  if (label.empty()) return {};
  return {.kind = TopologyRequest::Kind::Required, .level = label, .any_label = true};
}

// One pod of a workload.
struct Member {
  PodId pod = PodId::None;  // None for a placeholder, whose pod does not exist yet
  int rank = 0;             // the index within the workload
  // The index within the pod set, counting finished members; slices are cut by this.
  int position = 0;
  ProfileRef profile;
  // The pod is created only once the others run. Capacity is held for it, but the gang counts as
  // complete without it.
  bool late = false;
  bool operator==(const Member&) const = default;
};

// The minimums of a group that can run without some of its members. Members that have succeeded are
// already subtracted.
struct Quorum {
  int pods = 0;              // the fewest pods in the group and its descendants
  int children = 0;          // the fewest optional children
  int step = 1;              // members are added and removed in runs of this many positions
  bool is_optional = false;  // the parent group can run without this one
  std::string label = {};
  std::map<std::string, int> pods_by_label = {};  // the fewest pods with each value of `label`
  bool operator==(const Quorum&) const = default;
};

// A pod set, which has members, or a group of groups.
struct Group {
  std::string name = {};
  TopologyRequest topology_request = {};
  std::vector<Member> members = {};  // in rank order, without finished members
  std::vector<Group> children = {};
  // How many members are enough to start; all of them if unset. Set only on a workload's sole pod
  // set.
  std::optional<int> minimum = {};
  // How many more pods like its members may join later. Placement prefers a domain with room for
  // them.
  int headroom = 0;
  // Nodes that count as if members ran there: the group is placed near them, and in their domain if
  // it requires one.
  std::vector<std::string> anchors = {};
  bool shares_flavors = false;  // its pod sets must take each resource from the same flavor
  // Set on a pod set whose flavor has a different Topology from the workload's.
  std::string topology = {};
  CopyOnWrite<Quorum> quorum = {};  // if unset, the group needs all of its own members

  template <typename Visit>
  void for_each_member(const Visit& visit) const {
    for (const Member& member : members) visit(member);
    for (const Group& child : children) child.for_each_member(visit);
  }

  template <typename Visit>
  void for_each_pod_set(const Visit& visit) const {
    if (!members.empty()) visit(*this);
    for (const Group& child : children) child.for_each_pod_set(visit);
  }

  int64_t size() const {
    int64_t count = std::ssize(members);
    for (const Group& child : children) count += child.size();
    return count;
  }

  // How many members the named pod set has left, or nothing if there is no such pod set.
  std::optional<int64_t> size_of(const std::string& pod_set) const {
    if (!members.empty() && name == pod_set) return size();
    for (const Group& child : children) {
      if (child.children.empty() && child.name == pod_set) return child.size();
      if (const std::optional<int64_t> count = child.size_of(pod_set)) return count;
    }
    return std::nullopt;
  }

  bool operator==(const Group&) const = default;
};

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

// A workload's queue, what it asks of that queue, and its admission.
struct QueueBinding {
  // Who binds the workload's pods.
  enum class BindMode {
    Bound,       // Muster binds each pod when it appears
    HandedOver,  // another scheduler binds them, to nodes that Muster names for all pods at once
    None,        // another scheduler chooses the nodes, and Muster manages only the quota
    Remote,      // they run in another cluster, once the workload has quota here
  };

  std::string queue;
  std::string account = {};
  BindMode bind_mode = BindMode::Bound;
  std::optional<int> min_pods = {};  // if set, partial admission may shrink it to this many members
  std::vector<ResourceQuotaUse> resource_quotas = {};
  UsageLimits usage_limits = {};
  ShapeRef original_shape = {};  // a Job's pod shape before a flavor's node labels were added
  // In their resource groups, the only flavors that it may take.
  std::vector<std::string> flavors = {};
  // Resources that are free if the queue has no quota for them.
  std::vector<std::string> waived = {};
  // No object stores its admission, so it has quota for as long as it has nodes.
  bool has_no_workload_object = false;

  // The remaining fields mirror what the API server has stored.
  std::string workload_uid = {};  // the object that stores the admission; empty while there is none
  std::optional<Admission> admission = {};
  // For a workload that may grow again: how many pods' quota each pod set has given back.
  std::optional<std::map<std::string, int>> reclaimable = {};
  bool may_start = false;
  bool evicted = false;  // with `has_no_workload_object`, this means that it is to be evicted
  bool operator==(const QueueBinding&) const = default;
};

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

// When a workload saves its progress.
struct Checkpoints {
  Duration interval = {};  // counted from the start; zero if the workload declares none
  Time stamped = {};       // the latest checkpoint that the workload has reported

  // The last checkpoint of a run that began at `start`: an eviction loses the work done since then.
  // A stamp that is further in the future than clock skew explains is ignored.
  Time last(Time start, Time now) const {
    const bool is_regular = interval > Duration::zero() && start < now;
    const Time regular = is_regular ? now - (now - start) % interval : start;
    const bool is_past = stamped <= now + std::chrono::minutes(5);
    return std::min(now, is_past ? std::max(regular, stamped) : regular);
  }
  bool operator==(const Checkpoints&) const = default;
};

// When a workload may start, how long it runs, and how it may be interrupted.
struct Timing {
  std::optional<Duration> limit = {};     // it is stopped this long after its start
  std::optional<Duration> expected = {};  // an estimate, which is not enforced
  // Without `expected`, the estimate comes from earlier runs with this key.
  std::string runtime_key = {};
  Duration grace_period = {};
  // It may start as a guest on reserved capacity, and be evicted when that is due.
  bool backfills = false;
  bool restartable = false;  // it may be moved to other nodes
  bool is_service = false;   // it runs until it is deleted
  Checkpoints checkpoints = {};
  Time not_before = {};
  // From this time it gets a reservation, ahead of workloads that have only waited long.
  Time due = kNever;
  Duration protection = {};  // how long after its start it cannot be evicted

  // The latest time at which a run that began at `start` has left its nodes.
  Time latest_end(Time start) const { return limit ? start + *limit + grace_period : kNever; }
  bool operator==(const Timing&) const = default;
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
