#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/quota/quota_forest.h"
#include "engine/refusal.h"
#include "model/settings/charging.h"
#include "model/workload.h"

namespace muster::engine {

// What a workload would be charged in its queue, for each flavor that it could take. It is valid
// for as long as the QuotaForest.
struct FlavorOptions {
  struct Option {
    const Flavor* flavor = nullptr;
    Charges charges = {};
    bool is_selected = true;  // the pod set's node selector allows the flavor's labels
  };

  // What one pod set needs from one resource group.
  struct Need {
    size_t pod_set = 0;  // the index in the order of `for_each_pod_set`
    std::vector<Option> options = {};
    std::optional<size_t> follows = {};  // an earlier need, whose flavor this one must take
  };

  std::vector<Need> needs = {};
  std::vector<FlavorRefusal> unsuitable = {};
  std::string uncovered = {};  // a requested resource for which the queue has no quota

  // The charges if each need takes the first flavor that has free quota, or else the first whose
  // quota the queue could reclaim.
  Charges likely_charges(const QuotaForest& quotas) const;

  static FlavorOptions of(const Workload& workload, QueueId queue, QuotaForest& quotas,
                          const ChargingSettings& charging);
  // In a resource group that lists one of `flavors`, only that flavor is an option.
  static FlavorOptions of(const Group& pods, std::span<const std::string> flavors, QueueId queue,
                          QuotaForest& quotas, const ChargingSettings& charging,
                          std::span<const std::string> waived = {});
};

}  // namespace muster::engine
