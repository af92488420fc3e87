#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dialects/conditions.h"
#include "dialects/pod.h"

// What Muster reads to ask another autoscaler for nodes, and what runs on every new node.
namespace muster::dialects {

inline constexpr std::string_view kProvisioningController = "kueue.x-k8s.io/provisioning-request";
inline constexpr std::string_view kProvisioningApi = "autoscaling.x-k8s.io/v1";
inline constexpr std::string_view kAttemptAnnotation = "muster.dev/attempt";
inline constexpr std::string_view kFailuresAnnotation = "muster.dev/failures";

struct DaemonSet {
  Metadata metadata;
  PodTemplate pods = {};
  std::string problem = {};
};

struct ProvisioningRequest {
  Metadata metadata;
  int attempt = 0;   // 0 for one that is not Muster's
  int failures = 0;  // of the attempts before it
  std::string provisioning_class = {};
  Conditions conditions = {};
  std::string problem = {};

  // Its name without the attempt, which all requests for one workload share.
  std::string stem() const { return metadata.key().substr(0, metadata.key().rfind('-')); }
};

// Kueue's ProvisioningRequestConfig.
struct ProvisioningConfig {
  Metadata metadata;
  std::string provisioning_class = {};
  Labels parameters = {};
  std::vector<std::string> resources = {};  // only pod sets that ask for one count; none: all
  std::optional<int> most_retries = {};
  Duration first_backoff = std::chrono::minutes(1);
  Duration longest_backoff = std::chrono::minutes(30);
  std::vector<std::string> ignored_fields = {};
  std::string problem = {};
};

DaemonSet decode_daemon_set(const objects::Value& object);
ProvisioningRequest decode_provisioning_request(const objects::Value& object);
ProvisioningConfig decode_provisioning_config(const objects::Value& object);

}  // namespace muster::dialects
