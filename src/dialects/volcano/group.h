#pragma once

#include <string_view>

#include "dialects/core/group_options.h"
#include "formats/value.h"
#include "model/workload.h"

// The fields that Volcano's PodGroup and Job have in common. All functions throw InputError.
namespace muster::dialects::volcano {

inline constexpr std::string_view kJobType = "Job.batch.volcano.sh";
inline constexpr std::string_view kDefaultQueue = "default";

// Takes a PodGroup or a Job.
GroupOptions decode_group_options(const formats::Value& object);
// Takes a `networkTopology` field.
TopologyRequest decode_topology(const formats::Value& network_topology);
// Takes the annotations by which a pod without a PodGroup says the same.
TopologyRequest decode_annotated_topology(const formats::Value& annotations);

}  // namespace muster::dialects::volcano
