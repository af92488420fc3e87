#include <gtest/gtest.h>

#include "fuzz/targets/targets.h"

namespace muster::fuzz {
namespace {

// The quick share of what `./dev fuzz` does.
TEST(Parsers, TakeOrRefuseWhateverTheyAreGiven) {
  for (const Target& target : targets()) {
    SCOPED_TRACE(target.name);
    ASSERT_FALSE(target.seeds.empty());
    std::mt19937 random(1);
    const size_t rounds = 300 + 3 * target.seeds.size();
    size_t taken = 0;
    for (size_t round = 0; round < rounds; ++round) {
      const std::string bytes =
          mutate(target.seeds[round % target.seeds.size()], target.seeds, random);
      ASSERT_NO_THROW(taken += target.takes(bytes) ? 1 : 0) << bytes;
    }
    // Otherwise its seeds have gone stale, and only the first check is tried.
    EXPECT_GT(taken, rounds / 50);
  }
}

}  // namespace
}  // namespace muster::fuzz
