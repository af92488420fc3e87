#pragma once

#include <map>
#include <string>

#include "dialects/core/pod.h"
#include "model/queue.h"

// Kubernetes' own limits on creating and on evicting pods.
namespace muster::dialects {

struct ResourceQuota {
  ObjectMeta metadata;
  std::map<std::string, Amount> hard = {};  // by "pods", "requests.cpu", "limits.cpu" and so on
  Selector scopes = {};
  std::string error = {};

  // What the pod counts against the quota. Empty if the pod is outside the quota's scopes.
  Resources use_by(const PodTemplate& pod) const;
};

struct PodDisruptionBudget {
  ObjectMeta metadata;
  DisruptionBudget budget = {};
  std::string error = {};
};

ResourceQuota decode_resource_quota(const formats::Value& object);
PodDisruptionBudget decode_budget(const formats::Value& object);

}  // namespace muster::dialects
