#pragma once

#include <string>

#include "faults/device_ground_truth.h"

namespace muster::faults {

// Says whether waiting work plainly fits a cluster at rest, with no eviction and no borrowing. Each
// answer errs in the scheduler's favour.
class FreeRoom {
 public:
  enum class Nodes { Present, WithPurchases };

  explicit FreeRoom(const DeviceGroundTruth& truth) : truth_(truth), scenario_(truth.scenario) {}

  bool has_quota(const Task& work, int pods) const;
  bool fits(const Task& work, int pods, Nodes nodes) const;

 private:
  using Load = DeviceGroundTruth::Load;

  bool is_open(const dialects::NodeObject& node) const;
  // These take a node that need not exist.
  int places_on(const std::string& node, const Task& work) const;
  bool serves_volumes(const std::string& node, const Load& load, const Task& work) const;
  static int shares_on(const Machine& machine, const Load& load, const Task& work);

  const DeviceGroundTruth& truth_;
  const FaultScenario& scenario_;
};

}  // namespace muster::faults
