#pragma once

#include <string_view>

#include "dialects/object_meta.h"

namespace muster::dialects {

// Its value is the same for all those of one workload.
inline constexpr std::string_view kPlaceholderLabel = "muster.dev/placeholder";
inline constexpr std::string_view kPlaceholderGroupLabel = "muster.dev/placeholder-group";
// No scheduler answers to this name.
inline constexpr std::string_view kPlaceholderScheduler = "muster-placeholder";

// A pod that only shows an autoscaler what is needed. It is a part of no workload.
struct PlaceholderPod {
  ObjectMeta metadata;
  bool is_unschedulable = false;
};

}  // namespace muster::dialects
