#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "model/resources.h"
#include "model/time.h"

namespace muster {

// A server of Cluster Autoscaler's externalgrpc protocol.
struct GrpcProviderSettings {
  std::string address;
  // The paths of the TLS files. If all three are empty, the connection has no TLS.
  std::string authority = {};
  std::string certificate = {};
  std::string key = {};
  Duration timeout = std::chrono::seconds(5);
};

// When nodes are added and removed, and which providers do that.
struct AutoscalingSettings {
  bool is_on = false;
  bool has_other_autoscaler = false;
  // Scale up for each pod by itself, as Cluster Autoscaler does. This is only for comparisons.
  bool models_pod_by_pod = false;
  Duration idle_time = std::chrono::minutes(10);  // how long a node is unneeded before it goes
  double min_utilization = 0.5;                   // a node that is used less may be drained
  // Assumed for a node group that states no boot time, until one of its nodes is seen to boot.
  Duration boot_time = std::chrono::minutes(3);
  // A node that is not ready after this long counts as failed.
  Duration provision_time = std::chrono::minutes(15);
  int64_t max_nodes = kMaxAmount;
  Amount max_gpus = kMaxAmount;

  Duration interval = std::chrono::seconds(10);  // between readings of the providers
  // Where Cluster API's objects are. By default, all of those in this cluster are used.
  std::string management_kubeconfig = {};
  std::string management_namespace = {};
  std::string cluster_name = {};
  std::vector<GrpcProviderSettings> grpc_providers = {};
  // If set, Muster asks another autoscaler for nodes, with ProvisioningRequests of this class.
  std::string provisioning_class = {};
};

}  // namespace muster
