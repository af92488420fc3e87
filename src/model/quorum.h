#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include "model/workload.h"

// Which members of a tree meet its minimums, and in which increments the others join them.
namespace muster {

using MemberList = absl::InlinedVector<const Member*, 1>;

// Members that come and go together: one step of a pod set, or the quorum of an optional group.
struct Increment {
  MemberList node_entries = {};
  std::vector<const Group*> path = {};  // from the group that has them all, up to the root
  bool opens_group = false;             // they are the quorum of `path[0]`
  bool is_complete = true;              // that group has the members that its quorum needs
  const Group* awaits = nullptr;        // the optional group above, whose own quorum comes first
};

struct QuorumSelection {
  MemberList quorum = {};  // those that nothing can stand in for come first
  std::vector<Increment> increments = {};
  bool is_complete = true;
  bool has_choice = false;  // members of other shapes would do as well
};

// Of the increments that would do, those with the lowest key join the quorum.
using IncrementKey = std::pair<int64_t, double>;
using KeyOfMembers = absl::FunctionRef<IncrementKey(std::span<const Member* const>)>;

// The result points into the tree.
QuorumSelection select_quorum(const Group& tree, KeyOfMembers key_of);

// The group without its members, its children and its quorum.
Group outline_of(const Group& group);
// The tree with only these of its members, all of which it needs.
Group subtree_with(const Group& tree, std::span<const Member* const> node_entries);

}  // namespace muster
