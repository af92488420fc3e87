#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/quota/quota_forest.h"
#include "scheduler/cache/cache_view.h"

namespace muster::status {

// A queue or a cohort of any API, as it is now.
struct QueueRow {
  // One resource of one flavor, in the resource's units: cores, bytes or GPUs.
  struct Usage {
    std::string flavor;
    std::string resource;
    double used = 0;  // by this queue and all below it
    double nominal = 0;
    double borrowed = 0;
    std::optional<double> max = {};
  };

  std::string name;
  std::string parent = {};
  int depth = 0;
  std::string inactive_message = {};  // empty while it is active
  double weight = 1;
  double share = 0;
  std::vector<Usage> usage = {};
};

// All queues, each parent followed by its subtrees in order of name.
std::vector<QueueRow> queue_rows(const engine::QuotaForest& quotas, const cache::CacheView& cache);

}  // namespace muster::status
