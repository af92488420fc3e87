#pragma once

#include <chrono>
#include <map>
#include <string>
#include <vector>

#include "model/settings/remote_endpoint.h"
#include "model/time.h"

namespace muster {

// Where the metrics of telemetry policies come from, and how fast Muster acts on them.
struct TelemetrySettings {
  RemoteEndpoint prometheus = {};
  // These are read from the custom metrics API even if there is a Prometheus.
  std::vector<std::string> custom_metrics = {};
  std::map<std::string, std::string> queries = {};  // PromQL, by the name that policies use
  // The labels in which a series may name its node.
  std::vector<std::string> node_labels = {"node", "Hostname", "hostname", "instance"};
  Duration interval = std::chrono::seconds(5);        // between readings
  Duration lifetime = std::chrono::minutes(1);        // how long a reading stays valid
  Duration move_interval = std::chrono::seconds(10);  // between moves off unhealthy nodes
  // Only policies in these namespaces may label nodes, or apply to the whole cluster.
  std::vector<std::string> trusted_namespaces = {"kube-system"};
};

}  // namespace muster
