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

// What a pod, or a template, asks of the network.
struct PodSetTopology {
  TopologyRequest topology = {};
  std::string pod_set_group = {};  // pod sets that give the same name share one domain
  auto operator<=>(const PodSetTopology&) const = default;
};

// A bare pod's place in its group.
struct PodGroupMembership {
  std::string group = {};  // empty: in no group
  int total = 0;
  std::optional<int> rank = {};
  std::string role = {};          // the name that Kueue gave its pod set
  int index_offset = 0;           // what its pod set's indexes count from
  bool is_serving = false;        // the group never finishes
  bool is_admitted_fast = false;  // the group does not wait for its other pods, which are like this
  bool is_retriable = true;       // otherwise the group is over once none of its pods is left
  bool operator==(const PodGroupMembership&) const = default;
};

// What a Job or a bare pod asks of its queue.
struct QueueRequest {
  std::string queue = {};
  std::string priority_class = {};
  std::optional<Duration> time_limit = {};
  std::string gates = {};
  Labels provisioning_parameters = {};
  std::string unsupported = {};  // a label or an annotation
  std::string error = {};        // with its other terms, which leaves it in its queue
  bool elastic = false;          // it may be resized while it runs
  bool operator==(const QueueRequest&) const = default;
};

// These take an object's `metadata`, and throw InputError.
PodSetTopology decode_pod_set_topology(const formats::Value& metadata, int usual_slice_size = 0);
QueueRequest decode_queue_request(const formats::Value& metadata);
std::string decode_group_name(const formats::Value& metadata);
void decode_group_membership(const formats::Value& metadata, PodGroupMembership& into);
std::optional<int> decode_group_rank(const formats::Value& metadata);

}  // namespace muster::dialects
