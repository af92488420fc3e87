#pragma once

#include <optional>
#include <vector>

#include <absl/functional/function_ref.h>

#include "model/workload.h"

namespace muster::engine {

// Looks for a quorum that can start: members of the tree that meet its minimums, with the smallest
// pods first. Returns the ranks of all other members.
std::optional<std::vector<int>> find_other_quorum(const Group& tree,
                                                  absl::FunctionRef<bool(Group)> can_start);

}  // namespace muster::engine
