#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/copy_on_write.h"
#include "model/pod.h"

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

}  // namespace muster
