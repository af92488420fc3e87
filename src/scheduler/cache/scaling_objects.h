#pragma once

#include <map>
#include <set>
#include <string>

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include "dialects/catalog.h"
#include "scheduler/cache/workload_entry.h"

namespace muster::cache {

// What scaling reads of the cluster's objects. It stays empty unless the settings ask for scaling.
class ScalingObjects {
 public:
  struct NodeEntry {
    dialects::ObjectMeta metadata;
    dialects::NodeMarkers markers;
  };

  explicit ScalingObjects(const AutoscalingSettings& settings)
      : is_used_(settings.is_on || settings.has_other_autoscaler) {}

  // Ignores the kinds that do not concern it.
  void set(const dialects::Object& object, bool exists);
  // Goes up when a node or a DaemonSet has changed in more than its version.
  uint64_t revision() const { return revision_; }
  void mark_dirty() { ++revision_; }
  // Likewise, for requests and what configures them.
  uint64_t requests_revision() const { return requests_revision_; }

  // All null when there is none.
  const NodeEntry* node(const std::string& name) const;
  const NodeEntry* node_of(const dialects::Instance& instance) const;
  const dialects::ProvisioningRequestConfig* config(const std::string& name) const;
  // The latest that was made under this stem.
  const dialects::ProvisioningRequest* request(const std::string& stem) const;

  const std::map<std::string, ProfileRef>& daemons() const { return daemons_; }
  const std::map<std::string, dialects::ProvisioningRequest>& requests() const { return requests_; }
  const std::set<std::string>& kept_nodes() const { return kept_nodes_; }

 private:
  void set_node(const dialects::NodeObject& node, bool exists);
  void set_daemon(const dialects::DaemonSet& daemon, bool exists);

  bool is_used_;
  absl::node_hash_map<std::string, NodeEntry> nodes_;
  absl::flat_hash_map<std::string, std::string> by_provider_id_;
  std::set<std::string> kept_nodes_;  // by Muster
  std::map<std::string, ProfileRef> daemons_;
  std::map<std::string, dialects::ProvisioningRequest> requests_;  // only Muster's
  std::map<std::string, dialects::ProvisioningRequestConfig> configs_;
  uint64_t revision_ = 0;
  uint64_t requests_revision_ = 0;
};

// The name that the ProvisioningRequests of a workload share, with its namespace.
std::string request_stem(const WorkloadEntry& entry);

}  // namespace muster::cache
