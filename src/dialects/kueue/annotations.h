#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "dialects/object_meta.h"
#include "formats/value.h"
#include "model/node.h"
#include "model/workload.h"

// Kueue's Topology, and its labels and annotations on pods.
namespace muster::dialects {

inline constexpr std::string_view kQueueNameLabel = "kueue.x-k8s.io/queue-name";

inline constexpr std::string_view kAdmissionGate = "kueue.x-k8s.io/admission";
inline constexpr std::string_view kTopologyGate = "kueue.x-k8s.io/topology";

struct TopologyObject {
  ObjectMeta metadata;
  Topology topology = {};
  std::string error = {};
};

TopologyObject decode_topology(const formats::Value& object);

// The topology constraints of a pod or a template.
struct PodSetTopology {
  TopologyRequest topology = {};
  std::string pod_set_group = {};  // pod sets with the same name share one domain
  auto operator<=>(const PodSetTopology&) const = default;
};

// A plain pod's membership of a Kueue pod group.
struct PodGroupMembership {
  std::string group = {};  // empty if the pod is in no group
  int total = 0;
  std::optional<int> rank = {};
  std::string role = {};          // the name that Kueue gave the pod's pod set
  int index_offset = 0;           // the first index of that pod set
  bool is_serving = false;        // the group never finishes
  bool is_admitted_fast = false;  // admitted with one pod, which the others are like
  bool is_retriable = true;       // if not, the group ends when no pod is left
  bool operator==(const PodGroupMembership&) const = default;
};

// What a Job or a plain pod asks of its queue.
struct QueueRequest {
  std::string queue = {};
  std::string priority_class = {};
  std::optional<Duration> time_limit = {};
  std::string gates = {};
  Labels provisioning_parameters = {};
  std::string unsupported = {};  // a label or annotation that Muster does not support
  std::string error = {};        // in another field; the queue still applies
  bool elastic = false;          // the job may be resized while it runs
  bool operator==(const QueueRequest&) const = default;
};

// These take an object's `metadata`, and throw InputError.
PodSetTopology decode_pod_set_topology(const formats::Value& metadata, int usual_slice_size = 0);
QueueRequest decode_queue_request(const formats::Value& metadata);
std::string decode_group_name(const formats::Value& metadata);
void decode_group_membership(const formats::Value& metadata, PodGroupMembership& into);
std::optional<int> decode_group_rank(const formats::Value& metadata);

}  // namespace muster::dialects
