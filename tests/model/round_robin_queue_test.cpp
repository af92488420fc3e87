#include "model/round_robin_queue.h"

#include <vector>

#include <gmock/gmock.h>

namespace muster {
namespace {

using testing::ElementsAre;

std::vector<int> pop_all(RoundRobinQueue<int>& queue) {
  std::vector<int> keys;
  while (const std::optional<int> key = queue.pop()) keys.push_back(*key);
  return keys;
}

TEST(RoundRobinQueue, TenantsTakeTurnsAndEachKeepsItsOrder) {
  RoundRobinQueue<int> queue;
  for (const int key : {3, 1, 2, 1}) queue.push("a", key);
  for (const int key : {9, 8, 7}) queue.push("b", key);
  EXPECT_TRUE(queue.erase(8));
  EXPECT_FALSE(queue.erase(8));
  EXPECT_THAT(pop_all(queue), ElementsAre(3, 9, 1, 7, 2));
}

TEST(RoundRobinQueue, ATenantThatMayNotBeServedHoldsNobodyUp) {
  RoundRobinQueue<int> queue;
  queue.push("a", 1);
  queue.push("b", 2);
  const auto is_b = [](const std::string& tenant) { return tenant == "b"; };
  EXPECT_EQ(queue.pop(is_b), 2);
  EXPECT_FALSE(queue.can_pop(is_b));
  EXPECT_THAT(pop_all(queue), ElementsAre(1));
}

}  // namespace
}  // namespace muster
