#include "scheduler/loop/write_gate.h"

#include <gtest/gtest.h>

namespace muster::loop {
namespace {

TEST(WriteGate, OpensOnlyForASyncedLeaderThatHoldsItsLease) {
  bool holds_lease = true;
  WriteGate gate([&] { return holds_lease; });
  EXPECT_FALSE(gate.is_open());

  gate.set_synced(0, false);
  gate.set_synced(1, false);
  gate.set_elected();
  gate.set_synced(0, true);
  EXPECT_FALSE(gate.is_open());
  gate.set_synced(1, true);
  EXPECT_TRUE(gate.is_open());

  holds_lease = false;
  EXPECT_FALSE(gate.is_open());
  holds_lease = true;
  gate.set_synced(0, false);
  EXPECT_FALSE(gate.is_open());
}

}  // namespace
}  // namespace muster::loop
