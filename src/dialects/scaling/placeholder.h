#pragma once

#include <string_view>

#include "dialects/object.h"

namespace muster::dialects {

inline constexpr std::string_view kPlaceholderLabel = "muster.dev/placeholder";
// No scheduler answers to this name.
inline constexpr std::string_view kPlaceholderScheduler = "muster-placeholder";

// A pod that only shows an autoscaler what is needed. It is a part of no workload.
struct Placeholder {
  Metadata metadata;
  bool is_unschedulable = false;
};

}  // namespace muster::dialects
