#pragma once

#include <string>
#include <string_view>

#include "formats/value.h"
#include "model/time.h"

// What a Node reports about its own health.
namespace muster::dialects {

// The time until which Muster places no work on the node.
inline constexpr std::string_view kSetAsideAnnotation = "muster.dev/set-aside-until";

struct NodeConditions {
  // One of these two is set if the Ready condition has a transition time.
  Time ready_since = kNever;
  Time not_ready_since = kNever;
  std::string fault = {};  // the first condition that requires work to leave at once
  bool awaits_maintenance = false;
  Time set_aside_until = {};
};

// Throws InputError.
NodeConditions decode_node_conditions(const formats::Value& node);

}  // namespace muster::dialects
