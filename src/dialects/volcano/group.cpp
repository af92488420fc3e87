#include "dialects/volcano/group.h"

#include "dialects/fields.h"

namespace muster::dialects::volcano {
namespace {

using formats::Value;

constexpr size_t kMaxPolicies = 64;

int decode_count(const Value& value, int least, int absent) {
  return decode_int32(value, least, kMaxWorkloadPods, absent);
}

bool is_hard(const Value& parent, std::string_view mode) {
  return decode_choice<bool>(parent, mode, {{"", true}, {"hard", true}, {"soft", false}});
}

// Volcano sets a limit only for a hard mode that names a tier.
TopologyRequest topology_within(const std::string& tier) {
  using enum TopologyRequest::Kind;
  return {tier.empty() ? Preferred : Required, std::string(kTierPrefix) + tier};
}

std::string tier_in(const Value& value) {
  return value ? std::to_string(decode_integer(value, 0, INT32_MAX, 0)) : "";
}

}  // namespace

TopologyRequest decode_topology(const Value& network_topology) {
  if (!network_topology) return {};
  const std::string number = tier_in(network_topology["highestTierAllowed"]);
  const std::string name = network_topology["highestTierName"].text();
  if (!number.empty() && !name.empty())
    network_topology.reject("takes highestTierAllowed or highestTierName, not both");
  return topology_within(is_hard(network_topology, "mode") ? number + name : "");
}

TopologyRequest decode_annotated_topology(const Value& annotations) {
  constexpr std::string_view kMode = "volcano.sh/network-topology-mode";
  const Value tier = annotations["volcano.sh/network-topology-highest-tier"];
  if (!tier && !annotations[kMode]) return {};
  return topology_within(is_hard(annotations, kMode) ? tier_in(tier) : "");
}

GroupOptions decode_group_options(const Value& object) {
  const Value spec = object["spec"];
  const Value annotations = object["metadata"]["annotations"];
  const Value wait = annotations["volcano.sh/sla-waiting-time"];
  GroupOptions options{
      .queue = spec["queue"].text(),
      .min_resources = decode_resources(spec["minResources"]),
      .topology = decode_topology(spec["networkTopology"]),
      .waiting_time = decode_duration(wait ? wait : annotations["sla-waiting-time"])};
  int64_t sum = 0;
  for (const Value& role : spec["minTaskMember"].fields())
    sum += options.role_minimums[std::string(role.key())] = decode_count(role, 0, 0);
  if (sum > decode_count(spec["minMember"], 0, 0)) options.role_minimums.clear();
  for (const Value& policy : spec["subGroupPolicy"].items()) {
    if (options.sub_groups.size() == kMaxPolicies) policy.reject("has over 64 entries");
    if (!policy["name"]) policy.reject("name is missing");
    options.sub_groups.push_back(
        {policy["name"].text(), decode_label_selector(policy["labelSelector"]),
         policy["matchLabelKeys"].texts(), decode_count(policy["subGroupSize"], 1, 1),
         decode_count(policy["minSubGroups"], 0, 0), decode_topology(policy["networkTopology"])});
  }
  return options;
}

}  // namespace muster::dialects::volcano
