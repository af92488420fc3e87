#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dialects/conditions.h"
#include "dialects/object_meta.h"
#include "model/labels.h"

// MultiKueue's objects, in v1beta1 or v1beta2.
namespace muster::dialects {

// The controller of an admission check, and what `managedBy` says of work that is left to it.
inline constexpr std::string_view kDispatchController = "kueue.x-k8s.io/multikueue";
inline constexpr std::string_view kOriginLabel = "kueue.x-k8s.io/multikueue-origin";

// A MultiKueueCluster.
struct MultiKueueCluster {
  ObjectMeta metadata;
  Labels labels = {};       // with its name among them
  std::string secret = {};  // that holds its kubeconfig
  std::optional<double> price = {};
  bool is_unreachable = false;  // in a simulation
  Conditions conditions = {};
  std::string error = {};
  // A slip in its price, which keeps new work away but must not cut off the work that it has.
  std::string metadata_error = {};
};

// A MultiKueueConfig.
struct MultiKueueConfig {
  ObjectMeta metadata;
  std::vector<std::string> clusters = {};  // the preferred one first
  std::string error = {};
};

MultiKueueCluster decode_multikueue_cluster(const formats::Value& object);
MultiKueueConfig decode_multikueue_config(const formats::Value& object);

}  // namespace muster::dialects
