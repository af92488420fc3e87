#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "dialects/object.h"
#include "model/node.h"
#include "model/workload.h"
#include "objects/value.h"

// Kueue's Topology, and its labels and annotations on pods.
namespace muster::dialects {

inline constexpr std::string_view kQueueNameLabel = "kueue.x-k8s.io/queue-name";

inline constexpr std::string_view kAdmissionGate = "kueue.x-k8s.io/admission";
inline constexpr std::string_view kTopologyGate = "kueue.x-k8s.io/topology";

struct TopologyObject {
  Metadata metadata;
  Topology topology = {};
  std::string problem = {};
};

TopologyObject decode_topology(const objects::Value& object);

// What a pod, or a template, asks of the network.
struct NetworkRequest {
  TopologyWish wish = {};
  std::string together_with = {};  // pod sets that give the same name share one domain
  auto operator<=>(const NetworkRequest&) const = default;
};

// A bare pod's place in its group.
struct Membership {
  std::string group = {};  // empty: in no group
  int total = 0;
  std::optional<int> rank = {};
  std::string role = {};          // the name that Kueue gave its pod set
  int index_offset = 0;           // what its pod set's indexes count from
  bool is_serving = false;        // the group never finishes
  bool is_admitted_fast = false;  // the group does not wait for its other pods, which are like this
  bool is_retriable = true;       // otherwise the group is over once none of its pods is left
  bool operator==(const Membership&) const = default;
};

// What a Job or a bare pod asks of its queue.
struct Queueing {
  std::string queue = {};
  std::string priority_class = {};
  std::optional<Duration> time_limit = {};
  std::string gates = {};
  Labels provisioning_parameters = {};
  std::string unsupported = {};  // a label or an annotation
  std::string problem = {};      // with its other terms, which leaves it in its queue
  bool elastic = false;          // it may be resized while it runs
  bool operator==(const Queueing&) const = default;
};

// These take an object's `metadata`, and throw InputError.
NetworkRequest decode_network_request(const objects::Value& metadata, int usual_slice_size = 0);
Queueing decode_queueing(const objects::Value& metadata);
std::string decode_group_name(const objects::Value& metadata);
void decode_group_terms(const objects::Value& metadata, Membership& into);
std::optional<int> decode_group_rank(const objects::Value& metadata);

}  // namespace muster::dialects
