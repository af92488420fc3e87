#pragma once

#include <map>
#include <string>
#include <string_view>

#include "dialects/object_meta.h"
#include "model/pauses.h"
#include "model/resources.h"

// The ConfigMap in Muster's own namespace that preserves the brake's state across restarts.
namespace muster::dialects {

inline constexpr std::string_view kBrakeName = "muster-brake";

struct BrakeObject {
  struct Crashes {
    int count = 0;
    Time last = {};
  };

  ObjectMeta metadata;
  Pauses pauses = {};  // set by the operator; Muster writes the other fields
  Pauses in_force = {};
  std::map<Time, Amount> evicted = {};
  std::map<std::string, Crashes> crashes = {};  // by "namespace/name"
  std::string error = {};
  bool is_newer = false;  // a later format, which must not be overwritten
};

// A pause that cannot be read counts as on.
BrakeObject decode_brake(const formats::Value& object);
// Returns the ConfigMap as JSON, with only the fields that Muster writes.
std::string encode_brake(const BrakeObject& brake);

}  // namespace muster::dialects
