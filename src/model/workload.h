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
  bool is_exclusive = false;  // each run is the group of an ExclusiveTopology term for the level
  auto operator<=>(const SliceRequest&) const = default;
};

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
  bool any_label = false;                 // its levels need be no Topology's
  auto operator<=>(const TopologyRequest&) const = default;
};

// No wish for no label.
inline TopologyRequest one_domain_of(const std::string& label) {
  if (label.empty()) return {};
  return {.kind = TopologyRequest::Kind::Required, .level = label, .any_label = true};
}

struct Member {
  PodId pod = PodId::None;  // None: a vacancy, whose pod is still to come
  int rank = 0;             // within the workload
  int position = 0;         // within the pod set, counting finished members; slices go by this
  ProfileRef profile;
  // Its pod comes only once the others run. Room is held for it, but the gang is whole without it.
  bool late = false;
  bool operator==(const Member&) const = default;
};

// What is enough of a group that can do without some of its members. Those that have succeeded are
// taken off already.
struct Quorum {
  int pods = 0;              // of all that are below it
  int children = 0;          // of those that are optional
  int step = 1;              // its members come and go in runs of this many positions
  bool is_optional = false;  // the group above can do without it
  std::string label = {};
  std::map<std::string, int> pods_by_label = {};  // by their value of that label
  bool operator==(const Quorum&) const = default;
};

// A pod set, which has members, or a group of groups.
struct Group {
  std::string name = {};
  TopologyRequest topology_request = {};
  std::vector<Member> node_entries = {};  // in order of rank, without those that have finished
  std::vector<Group> children = {};
  // How many members are enough to start; by default, all. Only a workload's one pod set has it.
  std::optional<int> minimum = {};
  // How many more pods like its members would join them, so that a domain with room is preferred.
  int headroom = 0;
  // Nodes that count as its own: it goes near them, and into their domain if it requires one.
  std::vector<std::string> anchors = {};
  bool shares_flavors = false;      // its pod sets take each resource from the same one
  std::string topology = {};        // of a pod set whose flavor has another than the workload's
  CopyOnWrite<Quorum> quorum = {};  // with none, it needs all of its own members

  template <typename Visit>
  void for_each_member(const Visit& visit) const {
    for (const Member& node_entry : node_entries) visit(node_entry);
    for (const Group& child : children) child.for_each_member(visit);
  }

  template <typename Visit>
  void for_each_pod_set(const Visit& visit) const {
    if (!node_entries.empty()) visit(*this);
    for (const Group& child : children) child.for_each_pod_set(visit);
  }

  int64_t size() const {
    int64_t count = std::ssize(node_entries);
    for (const Group& child : children) count += child.size();
    return count;
  }

  // How many members the pod set has left; nothing if there is no such pod set.
  std::optional<int64_t> size_of(const std::string& pod_set) const {
    if (!node_entries.empty() && name == pod_set) return size();
    for (const Group& child : children) {
      if (child.children.empty() && child.name == pod_set) return child.size();
      if (const std::optional<int64_t> count = child.size_of(pod_set)) return count;
    }
    return std::nullopt;
  }

  bool operator==(const Group&) const = default;
};

// Why a workload is not even tried.
struct Blocker {
  enum class Kind {
    Incomplete,  // some of its pods, or an object that they need, do not exist yet
    Held,        // suspended or gated
    Invalid,
    Refused,        // by the API server, at its last bind
    Misconfigured,  // its queue is missing or inactive, or is not for it
    Dependent,      // on other workloads
    Fatal,          // its pods are to fail
  };

  Kind kind = Kind::Invalid;
  std::string message;
  // It holds for a gang that has started, too.
  bool is_final() const { return kind == Kind::Invalid || kind == Kind::Fatal; }
  bool operator==(const Blocker&) const = default;
};

enum class WorkloadId : uint64_t { None = 0 };

// Where a workload stands with its queue.
struct QueueBinding {
  // Who gives its pods their nodes.
  enum class BindMode {
    Bound,       // Muster, as they come
    HandedOver,  // another scheduler, to the nodes that Muster names for all of them at once
    None,        // another scheduler, as it likes: only the quota is Muster's business
    Remote,      // another cluster, once it has been given quota here
  };

  std::string queue;
  std::string account = {};
  BindMode bind_mode = BindMode::Bound;
  std::optional<int> min_pods = {};  // it may be admitted with no more of its members than this
  std::vector<ResourceQuotaUse> resource_quotas = {};
  UsageLimits usage_limits = {};
  ShapeRef original_shape = {};           // of a Job's pods, before a flavor's labels were added
  std::vector<std::string> flavors = {};  // it takes no other of their resource groups
  std::vector<std::string> waived = {};  // resources that are free if its queue does not cover them
  bool has_no_workload_object = false;   // it has its quota for as long as it has nodes

  // What the world has recorded.
  std::string workload_uid = {};  // the uid of the object that does so; empty while there is none
  std::optional<Admission> admission = {};
  // Of a workload that may grow again: the pods of each pod set whose quota it has given back.
  std::optional<std::map<std::string, int>> reclaimable = {};
  bool may_start = false;  // its pods may start
  bool evicted = false;    // or is to be, if it keeps no record
  bool operator==(const QueueBinding&) const = default;
};

// Why a workload must give up its nodes.
struct Eviction {
  enum class Cause {
    // For these five it is *released*: it can do no work where it is.
    QueueStopped,        // of an increment; a gang's Workload says so itself
    PartialGangTimeout,  // it stayed partly placed for too long
    Displaced,           // it has no room for its missing members, and has room as a whole
    Stuck,               // on a pod that cannot end
    CannotStart,         // its containers
    Recorded,            // the world says so
    Priority,
    WithinQueue,
    Reclaim,
    ReclaimWhileBorrowing,
    Fairness,
    Backfill,         // it was a guest on room that is reserved
    Defragmentation,  // it is moved
    UnhealthyNode,    // likewise
    Repair,           // it is an increment, and its own gang needs the room
  };

  Cause cause = Cause::PartialGangTimeout;
  std::string subject = {};  // its preemptor, or else what is wrong
  Time decided = {};

  bool is_release() const { return cause <= Cause::CannotStart; }
};

// When a workload saves its progress.
struct Checkpoints {
  Duration interval = {};  // from its start; zero if it states none
  Time stamped = {};       // the last that it has told of

  // Of a run that began at `start`: the moment from which its work would be lost. A stamp that is
  // further ahead than two clocks differ is a slip.
  Time last(Time start, Time now) const {
    const bool is_regular = interval > Duration::zero() && start < now;
    const Time regular = is_regular ? now - (now - start) % interval : start;
    const bool is_past = stamped <= now + std::chrono::minutes(5);
    return std::min(now, is_past ? std::max(regular, stamped) : regular);
  }
  bool operator==(const Checkpoints&) const = default;
};

// What is known of how long a workload will take.
struct Timing {
  std::optional<Duration> limit = {};     // it is stopped this long after its start
  std::optional<Duration> expected = {};  // a mere guess
  std::string runtime_key = {};           // with neither, it goes by earlier work that had this
  Duration grace_period = {};
  bool backfills = false;    // it may start on reserved room, and be evicted when that is due
  bool restartable = false;  // it may be moved
  bool is_service = false;   // it runs until somebody deletes it
  Checkpoints checkpoints = {};
  Time not_before = {};
  Time due = kNever;         // from then on it reserves, ahead of work that merely waits
  Duration protection = {};  // from eviction, after its start

  // When it has left its nodes at the latest.
  Time latest_end(Time start) const { return limit ? start + *limit + grace_period : kNever; }
  bool operator==(const Timing&) const = default;
};

// How a workload came by its nodes.
enum class StartKind : uint8_t { Immediate, Reserved, Backfilled };

// The one kind of work. A lone pod is a pod set of one member.
struct Workload {
  std::string name;  // breaks ties in the queue
  int32_t priority = 0;
  Time created = {};
  Group root = {};
  std::optional<Blocker> blocker = {};
  // Nodes that turned a member away, to be used again only if nothing else fits.
  std::vector<std::string> avoided_nodes = {};
  CopyOnWrite<QueueBinding> queue_binding = {};
  std::string topology = {};  // by default, the first that has the levels that it names

  // Between queued work and other work, and among the latter, it is this priority that counts.
  int32_t pod_priority = 0;
  bool preempts = true;
  bool evictable = true;
  bool has_controller = false;            // which makes its pods again after an eviction
  WorkloadId service = WorkloadId::None;  // of which it is a replica
  bool keeps_place = false;   // it follows on earlier pods, so reservations of later work yield
  bool is_under_way = false;  // an earlier step has run, so room is held for this one's pods
  bool is_surge = false;      // it is the extra replica of a rolling update
  // Set for an increment: pods above the minimum of this workload. They have its rights, are the
  // first of their priority to be evicted, and are evicted with it.
  WorkloadId gang = WorkloadId::None;
  // While it waits and `root` is only one way to meet its minimums: all its members.
  CopyOnWrite<Group> tree = {};
  // What must be able to start once `root` has finished.
  CopyOnWrite<std::vector<Group>> later_steps = {};
  Timing timing = {};

  bool is_increment() const { return gang != WorkloadId::None; }
  bool is_remote() const {
    return queue_binding && queue_binding->bind_mode == QueueBinding::BindMode::Remote;
  }
  bool operator==(const Workload&) const = default;
};

}  // namespace muster
