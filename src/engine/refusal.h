#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/fit/obstacle.h"
#include "model/workload.h"

namespace muster::engine {

// Why a workload's pods could not be placed, told for the domain that came closest.
struct Shortfall {
  enum class Cause {
    Capacity,     // too few of one pod set's pods fit
    Arrangement,  // each pod set has room, but the members stand in each other's way
    SearchLimit,  // no arrangement was found, though one may exist
  };

  Cause cause = Cause::Capacity;
  std::string pod_set = {};  // empty when the workload has only one
  int needed = 0;
  int fitted = 0;
  bool whole_nodes = false;   // no node could take two of these pods
  bool one_per_node = false;  // some could, but their own terms forbid it

  std::string level = {};  // the label of the required topology level, if any
  std::vector<SliceRequest> slices = {};
  std::string domain = {};  // the best one; empty for the whole cluster
  bool pinned = false;      // it is the only one allowed, since other members are there

  int nodes = 0;  // in that domain
  std::map<Obstacle, int> obstacles = {};
};

// A gang of which some members have a node and some do not.
struct PartialGang {
  int placed = 0;
  int members = 0;
  bool releasing = false;
};

// Why one flavor, or one combination of flavors, cannot be assigned.
struct FlavorRefusal {
  enum class Cause {
    Tainted,     // `subject` is the taint
    NoTopology,  // the workload requests a topology level, and the flavor has no topology
    NeverEnough,
    QuotaInUse,
    NoCapacity,  // see `shortfall`, or `subject` for a request that is invalid in this flavor
  };

  std::string flavor;
  Cause cause = Cause::NoCapacity;
  std::string subject = {};  // for a lack of quota, the resource
  Amount needed = 0;
  Amount available = 0;
  std::optional<Shortfall> shortfall = {};
};

// A ResourceQuota that would refuse the workload's pods when they are created, or a usage limit
// that the workload would exceed.
struct LimitExceeded {
  std::string name;
  std::string resource;  // empty for a usage limit's number of applications
  Amount needed = 0;
  Amount available = 0;
  bool is_usage_limit = false;
};

// What more nodes would do for a workload that lacks capacity.
struct ScaleUpStatus {
  enum class Kind {
    Booting,    // `nodes` of `groups` will be ready at `start`
    Requested,  // from another autoscaler
    NoGroup,
    NoQuota,  // work ahead of the workload would use up the quota
  };

  Kind kind = Kind::NoGroup;
  int nodes = 0;
  std::vector<std::string> groups = {};
  Time start = kNever;
};

// When a waiting workload is expected to start, or why that is not known.
struct StartEstimate {
  enum class Basis {
    Reserved,
    Forecast,
    Preempting,  // its victims are leaving
    Booting,

    UnknownEnds,
    NeverFits,
    Behind,     // it is behind a workload that never fits, in a strict queue
    TooFar,     // the forecast ran out of steps
    NotReady,   // it is not in the scheduling queue as new work
    Requested,  // nodes were requested from another autoscaler
  };

  Basis basis = Basis::NotReady;
  Time start = kNever;
};

// Why a workload waits. The engine gives only these facts, and the status layer writes the
// messages.
struct Refusal {
  // Whether the brake forbids the preemptions that the workload might otherwise make.
  enum class Braking { None, Paused, Capped };

  std::optional<Blocker> blocker = {};
  std::optional<Shortfall> shortfall = {};
  std::optional<PartialGang> partial_gang = {};

  std::string queue = {};
  std::vector<FlavorRefusal> flavors = {};
  std::optional<LimitExceeded> limit_exceeded = {};
  std::string behind = {};                // the first workload in its strict queue
  std::optional<int> pods_to_leave = {};  // it is preempting, and waits for these
  std::string would_delay = {};           // it fits, but would delay this workload's reservation
  std::optional<int> reserved_nodes = {};
  std::optional<ScaleUpStatus> scale_up = {};
  Braking braking = Braking::None;
  std::string later_step = {};  // if set, the rest is about this step, on an empty cluster
  bool is_surge = false;
  // Workloads of other queues that are within their quota, and on nodes that this workload needs:
  // the first few names, and how many there are.
  struct {
    std::vector<std::string> first = {};
    size_t count = 0;
  } guaranteed = {};

  bool lacks_capacity() const {
    return shortfall || std::ranges::any_of(flavors, [](const FlavorRefusal& miss) {
             return miss.shortfall.has_value();
           });
  }
  // A refusal without a reason is not reported, so each field that can be the only cause is here.
  bool has_reason() const {
    return blocker || shortfall || partial_gang || !flavors.empty() || limit_exceeded ||
           !behind.empty() || pods_to_leave || !would_delay.empty();
  }
};

// One change to a waiting workload that would start it now.
struct Suggestion {
  enum class Kind { FewerPods, WiderLevel, TimeLimit, Priority };

  Kind kind = Kind::FewerPods;
  int64_t amount = 0;  // the pods, the minutes or the priority
  std::string former_level = {};
  std::string level = {};  // empty: the workload would require no level
  size_t victims = 0;
};

// What would become of a workload if it were submitted now.
struct Preview {
  bool starts_now = false;  // without preempting
  StartEstimate estimate = {};
  Refusal refusal = {};
  std::vector<std::string> nodes = {};  // by rank, if it starts now or preempts
  std::vector<WorkloadId> victims = {};
  std::vector<std::pair<std::string, int>> scale_ups = {};  // nodes to add, by node group
  std::vector<Suggestion> suggestions = {};
};

}  // namespace muster::engine
