#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "dialects/autoscaling/markers.h"
#include "dialects/autoscaling/node_group.h"
#include "dialects/core/pod.h"
#include "dialects/kueue/workload.h"
#include "dialects/object_meta.h"
#include "dialects/write_context.h"

// The writes that add and remove nodes, or ask another autoscaler to. dialects/writes.h has the
// rules that all writes follow.
namespace muster::dialects {

// Changes a node group's size. This goes to the group's provider, and has no HTTP requests.
struct ResizeNodeGroup {
  static constexpr std::string_view kMetricLabel = "resize";

  ObjectMeta object;
  size_t provider = 0;
  NodeGroupResize change;
};

// Adds the taint that marks a node for deletion, or removes it if `current` has it. A node's
// version changes with each heartbeat, so the patch tests only the taints that it relies on.
struct ToggleScaleDownTaint {
  static constexpr std::string_view kMetricLabel = "mark_node";

  ObjectMeta object;
  NodeMarkers current;
};

// Adds or removes the annotations that keep other autoscalers from deleting the node of this name,
// at any version. An annotation that somebody else has set is left alone.
struct SetScaleDownDisabled {
  static constexpr std::string_view kMetricLabel = "keep_node";

  ObjectMeta object;
  bool disabled = true;
  NodeMarkers current = {};
};

// Applies a ProvisioningRequest and its PodTemplates, whether or not they exist. All attempts share
// the PodTemplates, which are deleted with the owner.
struct CreateProvisioningRequest {
  struct PodSet {
    int count = 0;
    PodTemplate pods;
    PodEdits edits;
  };

  static constexpr std::string_view kMetricLabel = "request_nodes";

  ObjectMeta object;
  OwnerReference owner;
  std::string owner_api_version;
  int attempt = 1;
  int failures = 0;
  std::string provisioning_class = {};
  Labels parameters = {};
  std::vector<PodSet> pod_sets = {};
};

// Deletes a ProvisioningRequest, at any version.
struct DeleteProvisioningRequest {
  static constexpr std::string_view kMetricLabel = "manage";

  ObjectMeta object;
};

// Creates a pod that no scheduler binds, so that another autoscaler adds a node for it.
struct CreatePlaceholder {
  static constexpr std::string_view kMetricLabel = "create_placeholder";

  ObjectMeta object;
  PodTemplate pods;
  PodEdits edits = {};
  OwnerReference owner = {};
  std::string owner_api_version = {};
  bool is_controlled = false;  // by `owner`
  std::string workload = {};
  // The pod shares no domain of the node labels `apart_by` with the placeholders of its workload's
  // other groups. The autoscaler then adds a domain for each group, as the real pods will need.
  std::string group = {};
  std::set<std::string> apart_by = {};
};

Requests encode(const ResizeNodeGroup& resize, const WriteContext& context);
Requests encode(const ToggleScaleDownTaint& toggle, const WriteContext& context);
Requests encode(const SetScaleDownDisabled& change, const WriteContext& context);
Requests encode(const CreateProvisioningRequest& request, const WriteContext& context);
Requests encode(const DeleteProvisioningRequest& deletion, const WriteContext& context);
Requests encode(const CreatePlaceholder& create, const WriteContext& context);

}  // namespace muster::dialects
