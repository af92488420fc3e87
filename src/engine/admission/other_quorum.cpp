#include "engine/admission/other_quorum.h"

#include <algorithm>

#include <absl/container/flat_hash_set.h>

#include "engine/preemption/candidate_index.h"
#include "model/quorum.h"

namespace muster::engine {
namespace {

// Each round rules out one shape.
constexpr int kMostRounds = 32;

using MemberSpan = std::span<const Member* const>;

// How many of the members, from the first on, can start together. The caller knows that not all
// can.
size_t longest_prefix(const Group& tree, MemberSpan members,
                      absl::FunctionRef<bool(Group)> can_start) {
  size_t low = 0;
  for (size_t high = members.size() - 1; low < high;) {
    const size_t middle = (low + high + 1) / 2;
    if (can_start(subtree_with(tree, members.first(middle)))) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

std::vector<int> ranks_besides(const Group& tree, MemberSpan members) {
  const absl::flat_hash_set<const Member*> chosen(members.begin(), members.end());
  std::vector<int> ranks;
  tree.for_each_member([&](const Member& member) {
    if (!chosen.contains(&member)) ranks.push_back(member.rank);
  });
  return ranks;
}

}  // namespace

std::optional<std::vector<int>> find_other_quorum(const Group& tree,
                                                  absl::FunctionRef<bool(Group)> can_start) {
  absl::flat_hash_set<const Member*> ruled_out;
  const auto is_ruled_out = [&](const Member* member) { return ruled_out.contains(member); };
  const auto key_of = [&](MemberSpan members) {
    IncrementKey key(std::ranges::any_of(members, is_ruled_out), 0);
    for (const Member* member : members) {
      const PodShape& shape = *member->profile->shape;
      key.second += static_cast<double>(weight_of(shape)) / static_cast<double>(members.size());
    }
    return key;
  };
  for (int round = 0; round < kMostRounds; ++round) {
    const QuorumSelection selection = select_quorum(tree, key_of);
    const MemberSpan quorum = selection.quorum;
    if (!selection.is_complete || quorum.empty() || std::ranges::any_of(quorum, is_ruled_out))
      break;
    if (can_start(subtree_with(tree, quorum))) return ranks_besides(tree, quorum);

    const size_t fitting = longest_prefix(tree, quorum, can_start);
    const MemberSpan prefix = quorum.first(fitting);
    const absl::flat_hash_set<const Member*> kept(prefix.begin(), prefix.end());
    tree.for_each_member([&](const Member& member) {
      if (member.profile->shape == quorum[fitting]->profile->shape && !kept.contains(&member))
        ruled_out.insert(&member);
    });
  }
  return std::nullopt;
}

}  // namespace muster::engine
