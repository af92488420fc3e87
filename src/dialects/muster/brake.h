#pragma once

#include <map>
#include <string>
#include <string_view>

#include "dialects/object_meta.h"
#include "model/pauses.h"
#include "model/resources.h"

// The ConfigMap in Muster's own namespace that carries its brake across restarts.
namespace muster::dialects {

inline constexpr std::string_view kBrakeName = "muster-brake";

struct BrakeObject {
  struct Crashes {
    int count = 0;
    Time last = {};
  };

  ObjectMeta metadata;
  Pauses pauses = {};  // as the operator wants them; the rest is written by Muster
  Pauses in_force = {};
  std::map<Time, Amount> evicted = {};
  std::map<std::string, Crashes> crashes = {};  // by "namespace/name"
  std::string error = {};
  bool is_newer = false;  // in its format, so that it must not be written over
};

// A pause that cannot be read counts as on.
BrakeObject decode_brake(const formats::Value& object);
// The ConfigMap with Muster's part of it, as JSON.
std::string encode_brake(const BrakeObject& brake);

}  // namespace muster::dialects
