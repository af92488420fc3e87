#include "engine/quota/enqueue_gate.h"

#include <gmock/gmock.h>

namespace muster::engine {
namespace {

TEST(EnqueueGate, WhatOneGroupHasSetAsideIsNotLeftForAnother) {
  const std::string flavor(kAnyFlavor);
  const QuotaForest quotas(
      QueueForest{.queues = {{.name = "team", .quotas = {{flavor, "widgets", 0, 8}}}}});
  const Resources six{{"widgets", 6}};
  EnqueueGate gate;
  EXPECT_FALSE(gate.check(quotas, "team", six));

  gate.set_aside(WorkloadId{1}, "team", six);
  gate.set_aside(WorkloadId{1}, "team", six);
  const auto shortfall = gate.check(quotas, "team", six).value_or(EnqueueGate::Shortfall{});
  EXPECT_EQ(shortfall.resource, "widgets");
  EXPECT_EQ(shortfall.needed, 6);
  EXPECT_EQ(shortfall.left, 2);

  gate.release(WorkloadId{1});
  EXPECT_FALSE(gate.check(quotas, "team", six));
}

}  // namespace
}  // namespace muster::engine
