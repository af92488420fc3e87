#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/value.h"
#include "model/workload.h"

// What Volcano's PodGroup says beyond its minimum. All functions throw InputError.
namespace muster::dialects::volcano {

inline constexpr std::string_view kJobType = "Job.batch.volcano.sh";
inline constexpr std::string_view kDefaultQueue = "default";
// A level is this and a tier's number or name, until the HyperNodes say which tier that is. By
// itself it is the level of a wish that sets no limit.
inline constexpr std::string_view kTierPrefix = "topology.volcano.sh/tier-";

struct SubGroupPolicy {
  std::string name;
  Selector pods = {};
  std::vector<std::string> keys = {};
  int size = 1;
  int minimum = 0;  // of sub-groups
  TopologyRequest topology = {};

  bool operator==(const SubGroupPolicy&) const = default;
};

struct GroupOptions {
  std::string queue = {};
  std::map<std::string, int> role_minimums = {};
  Resources min_resources = {};
  TopologyRequest topology = {};
  std::vector<SubGroupPolicy> sub_groups = {};
  std::optional<Duration> waiting_time = {};

  bool operator==(const GroupOptions&) const = default;
};

// Takes a PodGroup or a Job.
GroupOptions decode_group_options(const formats::Value& object);
TopologyRequest decode_topology(const formats::Value& network_topology);
TopologyRequest decode_annotated_topology(const formats::Value& annotations);
// Whether the wish keeps pods close without ever making one wait.
inline bool is_soft(const TopologyRequest& topology) { return topology.level == kTierPrefix; }

}  // namespace muster::dialects::volcano
