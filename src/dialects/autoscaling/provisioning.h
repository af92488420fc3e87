#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dialects/conditions.h"
#include "dialects/core/pod.h"

// The objects for requesting nodes from another autoscaler, and the DaemonSets of every new node.
namespace muster::dialects {

inline constexpr std::string_view kProvisioningController = "kueue.x-k8s.io/provisioning-request";
inline constexpr std::string_view kProvisioningApi = "autoscaling.x-k8s.io/v1";
inline constexpr std::string_view kAttemptAnnotation = "muster.dev/attempt";
inline constexpr std::string_view kFailuresAnnotation = "muster.dev/failures";

struct DaemonSet {
  ObjectMeta metadata;
  PodTemplate pods = {};
  std::string error = {};
};

struct ProvisioningRequest {
  ObjectMeta metadata;
  int attempt = 0;   // 0 if Muster did not create the request
  int failures = 0;  // of earlier attempts
  std::string provisioning_class = {};
  Conditions conditions = {};
  std::string error = {};

  // The key without the attempt number, which all the requests for one workload share.
  std::string base_name() const { return metadata.key().substr(0, metadata.key().rfind('-')); }
};

// Kueue's settings for the ProvisioningRequests of one admission check.
struct ProvisioningRequestConfig {
  ObjectMeta metadata;
  std::string provisioning_class = {};
  Labels parameters = {};
  std::vector<std::string> resources = {};  // only pod sets that request one count; empty for all
  std::optional<int> max_retries = {};
  Duration first_backoff = std::chrono::minutes(1);
  Duration max_backoff = std::chrono::minutes(30);
  std::vector<std::string> ignored_fields = {};
  std::string error = {};
};

DaemonSet decode_daemon_set(const formats::Value& object);
ProvisioningRequest decode_provisioning_request(const formats::Value& object);
ProvisioningRequestConfig decode_provisioning_config(const formats::Value& object);

}  // namespace muster::dialects
