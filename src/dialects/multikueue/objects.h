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

// The controller name of a MultiKueue admission check, and the `managedBy` value of its jobs.
inline constexpr std::string_view kDispatchController = "kueue.x-k8s.io/multikueue";
inline constexpr std::string_view kOriginLabel = "kueue.x-k8s.io/multikueue-origin";

// A worker cluster.
struct MultiKueueCluster {
  ObjectMeta metadata;
  Labels labels = {};       // including one for its name
  std::string secret = {};  // holds the kubeconfig
  std::optional<double> price = {};
  bool is_unreachable = false;  // in a simulation
  Conditions conditions = {};
  std::string error = {};
  // An error in the labels or annotations, such as a bad price. It keeps new work away, but must
  // not disconnect the work that the cluster has.
  std::string metadata_error = {};
};

// The worker clusters that an admission check may use.
struct MultiKueueConfig {
  ObjectMeta metadata;
  std::vector<std::string> clusters = {};  // the preferred one first
  std::string error = {};
};

MultiKueueCluster decode_multikueue_cluster(const formats::Value& object);
MultiKueueConfig decode_multikueue_config(const formats::Value& object);

}  // namespace muster::dialects
