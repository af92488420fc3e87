#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "dialects/object_meta.h"
#include "formats/value.h"
#include "model/node_rules.h"
#include "model/resources.h"

// The objects whose values the API server copies into a pod when the pod is created.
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

// Only the defaults that a LimitRange gives to containers that state no requests or limits.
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
