#pragma once

#include <compare>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace muster::cache {

// Names a workload as its user does: by the kind and name of the object at its top.
struct WorkloadKey {
  enum class Kind {
    Pod,
    Job,
    PodGroup,  // pods grouped by Kueue's label, or a part of an owner that is a gang of its own
    Workload,  // a Kueue Workload whose owner is of a kind that Muster does not read
    Other,
  };

  std::string ns;
  std::string name;
  Kind kind = Kind::Pod;
  std::string type = {};  // for Kind::Other: the kind and API group, as in an OwnerReference

  // The key of the object that an OwnerReference of this type names.
  static WorkloadKey of(const std::string& ns, const std::string& name, std::string_view type);

  std::string namespaced_name() const { return ns + '/' + name; }
  auto operator<=>(const WorkloadKey&) const = default;

  template <class State>
  friend State AbslHashValue(State state, const WorkloadKey& key) {
    return State::combine(std::move(state), key.ns, key.name, key.kind);
  }
};

// The result of following the owner references of a pod or of an owner upward.
struct OwnerChain {
  // The objects on the way, whether or not they exist. A change to any of them may move the pod.
  std::vector<WorkloadKey> looked_up = {};
  bool lacks_owner = false;    // an owner that would form a gang is missing
  bool expects_owner = false;  // a missing owner's kind is watched, so it will come if it exists

  bool operator==(const OwnerChain&) const = default;
};

}  // namespace muster::cache
