#include "dialects/core/pod_group.h"

#include <algorithm>
#include <array>

#include "dialects/fields.h"
#include "dialects/volcano/group.h"

namespace muster::dialects {
namespace {

using formats::InputError;
using formats::Value;

int decode_minimum(const Value& count) {
  return static_cast<int>(decode_integer(count, 1, kMaxWorkloadPods, 1));
}

int decode_policy(const Value& policy, std::string_view count) {
  if (static_cast<bool>(policy["basic"]) == static_cast<bool>(policy["gang"])) {
    throw InputError("its policy must be either basic or gang");
  }
  if (policy["basic"]) return 0;
  if (!policy["gang"][count]) policy["gang"].reject(std::string(count) + " is missing");
  return decode_minimum(policy["gang"][count]);
}

// The field is a string in Kubernetes 1.36, and a mapping in later versions.
bool decode_disruption(const Value& spec) {
  if (spec["disruptionMode"].is_object()) return static_cast<bool>(spec["disruptionMode"]["all"]);
  return decode_choice<bool>(spec, "disruptionMode",
                             {{"", false}, {"Pod", false}, {"PodGroup", true}});
}

void decode_upstream(const Value& spec, PodGroup& group) {
  if (const Value parent = spec["parentCompositePodGroupName"]) {
    group.owner = {std::string(kCompositeType), parent.text()};
  }
  group.minimum = decode_policy(spec["schedulingPolicy"],
                                group.type() == kCompositeType ? "minGroupCount" : "minCount");
  const Value topology = spec["schedulingConstraints"]["topology"];
  for (const Value& constraint : topology.items()) {
    if (!group.topology_key.empty() || !constraint["key"]) topology.reject("takes one key");
    group.topology_key = constraint["key"].text();
  }
  group.priority_class = spec["priorityClassName"].text();
  if (spec["priority"]) group.priority = decode_integer(spec["priority"], INT32_MIN, INT32_MAX, 0);
  group.preempts = !equals_ignoring_case(spec["preemptionPolicy"].text(), "Never");
  group.is_disrupted_whole = decode_disruption(spec);
}

void decode_spec(const Value& spec, PodGroup& group) {
  if (group.type() == kCoschedulingType || group.type() == kVolcanoGroupType) {
    group.minimum = static_cast<int>(decode_integer(spec["minMember"], 0, kMaxWorkloadPods, 0));
    group.priority_class = spec["priorityClassName"].text();
  } else if (group.type() == kPodGangType) {
    group.pod_gang = CopyOnWrite(grove::decode_pod_gang(spec));
    group.minimum = group.pod_gang->minimum;
    group.priority_class = spec["priorityClassName"].text();
  } else if (group.type() == kGroupListType) {
    for (const Value& entry : spec["podGroups"].items()) {
      group.entries[entry["name"].text()] = decode_policy(entry["policy"], "minCount");
    }
  } else {
    decode_upstream(spec, group);
  }
}

}  // namespace

bool can_own_workload(std::string_view type) {
  return type == kPodGroupType || type == kCompositeType || type == kCoschedulingType ||
         type == kVolcanoGroupType || type == kPodGangType;
}

PodGroup new_group(std::string_view type, ObjectMeta metadata) {
  static const std::array apis = {
      std::make_shared<ApiResource>("PodGroup", "scheduling.k8s.io", "podgroups"),
      std::make_shared<ApiResource>("CompositePodGroup", "scheduling.k8s.io", "compositepodgroups"),
      std::make_shared<ApiResource>("Workload", "scheduling.k8s.io", "workloads"),
      std::make_shared<ApiResource>("PodGroup", "scheduling.x-k8s.io", "podgroups"),
      std::make_shared<ApiResource>("PodGroup", "scheduling.volcano.sh", "podgroups"),
      std::make_shared<ApiResource>("PodGang", "scheduler.grove.io", "podgangs")};
  PodGroup group;
  group.metadata = std::move(metadata);
  group.endpoint.api = *std::ranges::find(apis, type, &ApiResource::type);
  return group;
}

PodGroup decode_group(std::string_view type, const Value& object) {
  PodGroup group = new_group(type, decode_metadata(object, ResourceScope::Namespaced));
  capture_error(group.error, [&] {
    group.endpoint.version = decode_version(object);
    decode_owner_metadata(object, {}, group);
    group.controller = std::exchange(group.owner, std::nullopt);
    decode_spec(object["spec"], group);
    group.device_claims = decode_claim_entries(object);
    if (type == kVolcanoGroupType)
      group.options = CopyOnWrite(volcano::decode_group_options(object));
    const Value status = object["status"];
    group.status = {
        Conditions(status), status["phase"].text(), status["running"].integer().value_or(0),
        status["succeeded"].integer().value_or(0), status["failed"].integer().value_or(0)};
  });
  return group;
}

ElasticQuota decode_elastic_quota(const Value& object) {
  ElasticQuota quota{decode_metadata(object, ResourceScope::Namespaced)};
  capture_error(quota.error, [&] {
    quota.min = decode_amounts(object["spec"]["min"]);
    quota.max = decode_amounts(object["spec"]["max"]);
    for (const auto& [resource, most] : quota.max) {
      if (quota.min.contains(resource) && quota.min[resource] > most)
        throw InputError("its min of " + resource + " is above its max");
    }
  });
  return quota;
}

}  // namespace muster::dialects
