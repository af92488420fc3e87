#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include "model/group.h"

// Chooses the members of an elastic workload that meet its minimums, and the increments in which
// the other members can join them.
namespace muster {

using MemberList = absl::InlinedVector<const Member*, 1>;

// Members that are added and removed together: one step of a pod set, or the quorum of an optional
// group.
struct Increment {
  MemberList members = {};
  std::vector<const Group*> path = {};  // from the group that contains the members up to the root
  bool opens_group = false;             // the members are the quorum of `path[0]`
  bool is_complete = true;              // that group has enough members for its quorum
  const Group* awaits = nullptr;        // an optional ancestor whose own quorum must start first
};

struct QuorumSelection {
  MemberList quorum = {};  // members that have no substitute come first
  std::vector<Increment> increments = {};
  bool is_complete = true;
  bool has_choice = false;  // members of other shapes would meet the minimums too
};

// Where several increments would do, those with the lowest key join the quorum.
using IncrementKey = std::pair<int64_t, double>;
using KeyOfMembers = absl::FunctionRef<IncrementKey(std::span<const Member* const>)>;

// The result points into `tree`.
QuorumSelection select_quorum(const Group& tree, KeyOfMembers key_of);

// A copy of the group without its members, children and quorum.
Group outline_of(const Group& group);
// A copy of the tree with only these members, all of which are then required.
Group subtree_with(const Group& tree, std::span<const Member* const> members);

}  // namespace muster
