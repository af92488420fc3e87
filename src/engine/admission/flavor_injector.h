#pragma once

#include <map>
#include <vector>

#include "engine/quota/quota_forest.h"
#include "model/workload.h"

namespace muster::engine {

// Gives a workload's pods the node labels and tolerations of their flavors, and their queue's node
// rules, so that the Placer need know nothing about flavors.
class FlavorInjector {
 public:
  // Only the members that were admitted are in the result.
  Workload apply(const Workload& workload, const Admission& admission, const QuotaForest& quotas);
  // The shape of one more pod of that pod set.
  ShapeRef apply(const ShapeRef& shape, const std::string& pod_set, const Admission& admission,
                 const QuotaForest& quotas);
  // Must be called when the flavors or the queues change, since the cache holds their addresses.
  void clear_cache() { shapes_.clear(); }

 private:
  using Flavors = std::vector<const Flavor*>;

  void apply(Group& group, const Admission& admission, const QuotaForest& quotas, Workload& result);
  ShapeRef flavored(const ShapeRef& shape, const Flavors& flavors, const NodeRules* rules);

  // The engine's caches go by the address of a shape, so equal results must share one.
  std::map<std::tuple<ShapeRef, Flavors, const NodeRules*>, ShapeRef> shapes_;
};

}  // namespace muster::engine
