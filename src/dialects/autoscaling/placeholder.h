#pragma once

#include <string_view>

#include "dialects/object_meta.h"

namespace muster::dialects {

// The label has the same value on all the placeholders of one workload.
inline constexpr std::string_view kPlaceholderLabel = "muster.dev/placeholder";
inline constexpr std::string_view kPlaceholderGroupLabel = "muster.dev/placeholder-group";
// No scheduler answers to this name.
inline constexpr std::string_view kPlaceholderScheduler = "muster-placeholder";

// A pod that exists only to show an autoscaler what is needed. It belongs to no workload.
struct PlaceholderPod {
  ObjectMeta metadata;
  bool is_unschedulable = false;
  bool has_extended_tolerations = false;  // for every extended resource that it requests
};

}  // namespace muster::dialects
