#include "model/quorum.h"

#include <algorithm>
#include <random>
#include <set>

#include <gtest/gtest.h>

namespace muster {
namespace {

// A root over pod sets with steps, of which some members run.
class RandomTree {
 public:
  explicit RandomTree(int seed) : random_(seed) {
    const auto profile = std::make_shared<PodProfile>(PodProfile{std::make_shared<PodShape>()});
    int rank = 0;
    for (int sets = 1 + below(3); sets > 0; --sets) {
      const int step = 1 + below(3);
      const int steps = 1 + below(3);
      Group& set = root.children.emplace_back();
      set.quorum = CopyOnWrite(Quorum{.pods = step * below(steps + 1), .step = step});
      for (int position = 0; position < step * steps; ++position) {
        if (position % step == 0 ? below(3) > 0 : running.contains(rank - 1)) running.insert(rank);
        set.members.push_back({PodId::None, rank++, position, profile});
      }
    }
    root.quorum = CopyOnWrite(Quorum{.pods = below(rank + 1)});
  }

  bool is_met_by(const std::set<int>& ranks) const {
    const auto is_met = [&](const Group& set) {
      return std::ranges::count_if(set.members, [&](const Member& one) {
               return ranks.contains(one.rank);
             }) >= set.quorum->pods;
    };
    return std::ssize(ranks) >= root.quorum->pods && std::ranges::all_of(root.children, is_met);
  }

  Group root;
  std::set<int> running;

 private:
  int below(int limit) { return static_cast<int>(random_() % limit); }

  std::mt19937 random_;
};

std::set<int> ranks_of(const MemberList& members) {
  std::set<int> ranks;
  for (const Member* member : members) ranks.insert(member->rank);
  return ranks;
}

TEST(Quorum, MeetsEveryMinimumWithMembersThatRunWheneverTheyCan) {
  int whole = 0;
  for (int seed = 0; seed < 2000; ++seed) {
    SCOPED_TRACE(seed);
    const RandomTree tree(seed);
    const QuorumSelection selection =
        select_quorum(tree.root, [&](std::span<const Member* const> members) {
          return IncrementKey{tree.running.contains(members[0]->rank) ? 0 : 1, 0};
        });
    std::set<int> all = ranks_of(selection.quorum);
    EXPECT_TRUE(selection.is_complete && tree.is_met_by(all));
    EXPECT_EQ(std::ranges::includes(tree.running, all), tree.is_met_by(tree.running));
    whole += static_cast<int>(tree.is_met_by(tree.running));
    for (const Increment& one : selection.increments) {
      const int step = one.path[0]->quorum->step;
      EXPECT_EQ(std::ssize(one.members), step);
      EXPECT_EQ(one.members[0]->position % step, 0);
      for (const Member* member : one.members) EXPECT_TRUE(all.insert(member->rank).second);
    }
    EXPECT_EQ(std::ssize(all), tree.root.size());
  }
  EXPECT_GT(whole, 200);
  EXPECT_LT(whole, 1800);
}

}  // namespace
}  // namespace muster
