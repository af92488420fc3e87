#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include "dialects/catalog.h"
#include "scheduler/cache/workload_entry.h"

namespace muster::cache {

// The objects that the autoscaling controllers read: nodes' markers, DaemonSets and
// ProvisioningRequests. Stays empty unless the settings enable autoscaling.
class ScalingObjects {
 public:
  struct NodeEntry {
    dialects::ObjectMeta metadata;
    dialects::NodeMarkers markers;
  };

  explicit ScalingObjects(const AutoscalingSettings& settings)
      : is_used_(settings.is_on || settings.has_other_autoscaler) {}

  // Ignores objects of other kinds.
  void set(const dialects::Object& object, bool exists);
  // Increases when a node or a DaemonSet changes in more than its resource version.
  uint64_t revision() const { return revision_; }
  // The latest revision that may concern every node group, such as that of a DaemonSet.
  uint64_t shared_revision() const { return shared_revision_; }
  void mark_dirty();
  void mark_dirty(const std::string& node);
  // The nodes that were added, changed or deleted after this revision. The list is complete if the
  // revision is not before `shared_revision()`.
  std::span<const std::string> nodes_changed_since(uint64_t revision) const {
    return std::span(changed_nodes_).subspan(revision - shared_revision_);
  }
  // Increases when a ProvisioningRequest, its config or an AdmissionCheck changes.
  uint64_t requests_revision() const { return requests_revision_; }

  // Each lookup returns null if there is no such object.
  const NodeEntry* node(const std::string& name) const;
  const NodeEntry* node_of(const dialects::Instance& instance) const;
  const dialects::ProvisioningRequestConfig* config(const std::string& name) const;
  // The latest attempt among the requests with this base name.
  const dialects::ProvisioningRequest* request(const std::string& base_name) const;

  const std::map<std::string, ProfileRef>& daemons() const { return daemons_; }
  const std::map<std::string, dialects::ProvisioningRequest>& requests() const { return requests_; }
  const std::set<std::string>& kept_nodes() const { return kept_nodes_; }

 private:
  void set_node(const dialects::NodeObject& node, bool exists);
  void set_daemon(const dialects::DaemonSet& daemon, bool exists);

  bool is_used_;
  absl::node_hash_map<std::string, NodeEntry> nodes_;
  absl::flat_hash_map<std::string, std::string> by_provider_id_;
  std::set<std::string> kept_nodes_;  // those whose scale-down Muster has disabled
  std::map<std::string, ProfileRef> daemons_;
  std::map<std::string, dialects::ProvisioningRequest> requests_;  // only Muster's
  std::map<std::string, dialects::ProvisioningRequestConfig> configs_;
  std::vector<std::string> changed_nodes_;  // one for each revision after the shared one
  uint64_t revision_ = 0;
  uint64_t shared_revision_ = 0;
  uint64_t requests_revision_ = 0;
};

// The "namespace/name" prefix that all ProvisioningRequests of a workload share.
std::string request_base_name(const WorkloadEntry& entry);

}  // namespace muster::cache
