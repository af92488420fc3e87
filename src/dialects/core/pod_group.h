#pragma once

#include <map>
#include <optional>
#include <string>

#include "dialects/conditions.h"
#include "dialects/core/group_options.h"
#include "dialects/grove/pod_gang.h"
#include "dialects/owner_object.h"

// Kubernetes' PodGroup API in all its versions, the coscheduling plugin's, Volcano's and Grove's.
namespace muster::dialects {

inline constexpr size_t kMaxGroupDepth = 4;

struct GroupStatus {
  Conditions conditions = {};
  // The remaining fields are for the coscheduling plugin and Volcano.
  std::string phase = {};
  int64_t running = 0;
  int64_t succeeded = 0;
  int64_t failed = 0;

  bool operator==(const GroupStatus&) const = default;
};

// A group object of any of these APIs. Its `owner` is the CompositePodGroup that contains it.
struct PodGroup : OwnerObject {
  int minimum = 0;                          // of pods, or of a composite's groups; 0 if no gang
  std::map<std::string, int> entries = {};  // the minimums that a 1.35 Workload lists
  std::string topology_key = {};
  std::string priority_class = {};
  std::optional<int32_t> priority = {};
  bool preempts = true;
  bool is_disrupted_whole = false;  // no pod is evicted alone
  std::vector<ClaimEntry> device_claims = {};
  std::optional<OwnerReference> controller = {};
  CopyOnWrite<GroupOptions> options = {};
  CopyOnWrite<grove::PodGang> pod_gang = {};
  GroupStatus status = {};

  // Whether it has a status that the controller of Kubernetes' own groups can write. Two types have
  // none, and Volcano's has a controller of its own.
  bool has_common_status() const {
    return type() != kGroupListType && type() != kPodGangType && type() != kVolcanoGroupType;
  }
  // Whether its type has `options`, even if they could not be read.
  bool may_have_options() const { return type() == kVolcanoGroupType; }
  bool operator==(const PodGroup&) const = default;
};

// Whether the type is that of a group which can own a Kueue Workload.
bool can_own_workload(std::string_view type);

// `type` is one of the group types that pod.h names.
PodGroup new_group(std::string_view type, ObjectMeta metadata);
PodGroup decode_group(std::string_view type, const formats::Value& object);

// The capacity scheduling plugin's quota for one namespace.
struct ElasticQuota {
  ObjectMeta metadata;
  std::map<std::string, Amount> min = {};
  std::map<std::string, Amount> max = {};
  std::string error = {};
};

ElasticQuota decode_elastic_quota(const formats::Value& object);

}  // namespace muster::dialects
