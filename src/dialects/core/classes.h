#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "dialects/object_meta.h"
#include "formats/value.h"
#include "model/node_rules.h"
#include "model/resources.h"

// What the API server copies into a pod when it is created.
namespace muster::dialects {

struct PriorityClass {
  ObjectMeta metadata;
  int32_t value = 0;
  bool is_default = false;
  bool preempts = true;
  std::string error = {};
};

struct RuntimeClass {
  ObjectMeta metadata;
  Resources overhead = {};
  Selector node_labels = {};
  std::vector<Toleration> tolerations = {};
  std::string error = {};
};

// Only what it gives to a container that states none.
struct LimitRange {
  ObjectMeta metadata;
  Resources requests = {};
  Resources limits = {};
  std::string error = {};
};

LimitRange decode_limit_range(const formats::Value& object);
PriorityClass decode_priority_class(const formats::Value& object);
RuntimeClass decode_runtime_class(const formats::Value& object);

}  // namespace muster::dialects
