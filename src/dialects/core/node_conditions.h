#pragma once

#include <string>
#include <string_view>

#include "formats/value.h"
#include "model/time.h"

// What a Node says of its own health.
namespace muster::dialects {

// Holds the time until which Muster gives the node no work.
inline constexpr std::string_view kSetAsideAnnotation = "muster.dev/set-aside-until";

struct NodeConditions {
  // One of these two is known, if the condition Ready states when it last changed.
  Time ready_since = kNever;
  Time not_ready_since = kNever;
  std::string fault = {};  // the first condition that says that work must leave now
  bool awaits_maintenance = false;
  Time set_aside_until = {};
};

// Throws InputError.
NodeConditions decode_node_conditions(const formats::Value& node);

}  // namespace muster::dialects
