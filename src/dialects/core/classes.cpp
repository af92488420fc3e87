#include "dialects/core/classes.h"

#include "dialects/core/pod_shape.h"
#include "dialects/fields.h"

namespace muster::dialects {

PriorityClass decode_priority_class(const formats::Value& object) {
  PriorityClass decoded{.metadata = decode_metadata(object, ResourceScope::Cluster)};
  capture_error(decoded.error, [&] {
    decoded.value = decode_int32(object["value"], INT32_MIN, INT32_MAX, 0);
    decoded.preempts = !equals_ignoring_case(object["preemptionPolicy"].text(), "Never");
    decoded.is_default = object["globalDefault"].boolean().value_or(false);
  });
  return decoded;
}

// A missing default limit is the maximum. A missing default request is that limit, or the minimum.
LimitRange decode_limit_range(const formats::Value& object) {
  LimitRange decoded{.metadata = decode_metadata(object, ResourceScope::Namespaced)};
  capture_error(decoded.error, [&] {
    for (const formats::Value& item : object["spec"]["limits"].items()) {
      if (!equals_ignoring_case(item["type"].text(), "Container")) continue;
      for (const char* key : {"max", "default"}) {
        for (const auto& [name, amount] : decode_resources(item[key]))
          decoded.limits.set(name, amount);
      }
      for (const char* key : {"min", "max", "default", "defaultRequest"}) {
        for (const auto& [name, amount] : decode_resources(item[key]))
          decoded.requests.set(name, amount);
      }
      check_resource_count(std::ranges::distance(decoded.requests));
    }
  });
  return decoded;
}

RuntimeClass decode_runtime_class(const formats::Value& object) {
  RuntimeClass decoded{.metadata = decode_metadata(object, ResourceScope::Cluster)};
  capture_error(decoded.error, [&] {
    decoded.overhead = decode_resources(object["overhead"]["podFixed"]);
    decoded.node_labels = decode_equalities(object["scheduling"]["nodeSelector"]);
    decoded.tolerations = decode_tolerations(object["scheduling"]["tolerations"]);
  });
  return decoded;
}

}  // namespace muster::dialects
