#pragma once

#include <map>
#include <string>

#include "dialects/pod.h"
#include "model/queue.h"

// Kubernetes' own limits on creating and on evicting pods.
namespace muster::dialects {

struct ResourceQuota {
  Metadata metadata;
  std::map<std::string, Amount> hard = {};  // by "pods", "requests.cpu", "limits.cpu" and so on
  Selector scopes = {};
  std::string problem = {};

  // What the pod counts for; nothing if it is out of scope.
  Resources use_by(const PodTemplate& pod) const;
};

struct BudgetObject {
  Metadata metadata;
  DisruptionBudget budget = {};
  std::string problem = {};
};

ResourceQuota decode_resource_quota(const objects::Value& object);
BudgetObject decode_budget(const objects::Value& object);

}  // namespace muster::dialects
