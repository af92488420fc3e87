#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/labels.h"
#include "model/resources.h"
#include "model/workload.h"

// What a group of pods may ask for beyond its minimum. Volcano's PodGroup and Job are decoded into
// these types, so that other code need not know their API.
namespace muster::dialects {

// A topology level that names a network tier is this prefix and the tier's number or name, until
// volcano::HyperNodeTree resolves it. The prefix alone asks for closeness, but sets no limit.
inline constexpr std::string_view kTierPrefix = "topology.volcano.sh/tier-";

// Whether the request keeps pods close together without ever making one wait.
inline bool is_soft(const TopologyRequest& topology) { return topology.level == kTierPrefix; }

// Divides some of a group's pods into sub-groups, each of which is placed whole.
struct SubGroupPolicy {
  std::string name;
  Selector pods = {};
  std::vector<std::string> keys = {};  // pods that agree in these labels form one sub-group
  int size = 1;
  int minimum = 0;                // of sub-groups
  TopologyRequest topology = {};  // for each sub-group

  bool operator==(const SubGroupPolicy&) const = default;
};

struct GroupOptions {
  std::string queue = {};
  std::map<std::string, int> role_minimums = {};
  Resources min_resources = {};  // of the whole group
  TopologyRequest topology = {};
  std::vector<SubGroupPolicy> sub_groups = {};
  std::optional<Duration> waiting_time = {};  // after which the group is overdue

  bool operator==(const GroupOptions&) const = default;
};

}  // namespace muster::dialects
