#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/quota/quota_forest.h"
#include "engine/refusal.h"
#include "model/settings.h"
#include "model/workload.h"

namespace muster::engine {

// What a workload would be charged in its queue, flavor by flavor. It lasts as long as the forest.
struct FlavorOptions {
  struct Option {
    const Flavor* flavor = nullptr;
    Charges charges = {};
    bool is_selected = true;  // the pod set's node selector agrees with its labels
  };

  // One pod set's part of one resource group.
  struct Need {
    size_t pod_set = 0;  // as `for_each_pod_set` counts them
    std::vector<Option> options = {};
    std::optional<size_t> follows = {};  // an earlier need, whose flavor it must take
  };

  std::vector<Need> pod_sizes = {};
  std::vector<FlavorRefusal> unsuitable = {};
  std::string uncovered = {};  // a resource that the queue has no quota for

  // With the first flavor that has quota free, or else whose quota is the queue's to take back.
  Charges likely_charges(const QuotaForest& quotas) const;

  static FlavorOptions of(const Workload& workload, QueueId queue, QuotaForest& quotas,
                          const ChargingSettings& charging);
  // Of a resource group that has one of `flavors`, only that is an option.
  static FlavorOptions of(const Group& pods, std::span<const std::string> flavors, QueueId queue,
                          QuotaForest& quotas, const ChargingSettings& charging,
                          std::span<const std::string> waived = {});
};

}  // namespace muster::engine
